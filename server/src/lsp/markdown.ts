// Escapes names and messages for a hover. They come from users, so they must never be rendered as Markdown.

export function plain(text: string): string {
  return text.replace(/[\\`*_[\]()<>#|~&!$]/g, "\\$&").replace(/\s+/g, " ");
}

export function code(text: string): string {
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  const margin = longestRun > 0 ? " " : "";
  return fence + margin + text.replace(/[\r\n]/g, " ") + margin + fence;
}
