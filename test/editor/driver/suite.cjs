// An ordinary extension suite, for a window on a copy of examples/flights. It needs only the editor's API, so it runs
// on a desktop through ../desktop.mjs, and in the browser's workbench with the other scenarios.
const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");
const { commands, DiagnosticSeverity, extensions, languages, Uri, window, workspace } = require("vscode");

async function until(what, look) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
    const found = await look();
    if (found) return found;
  }
  assert.fail(`Gave up waiting for ${what}.`);
}

exports.run = async () => {
  const heddle = extensions.getExtension("heddle.heddle");
  await until("the extension to start by itself", () => heddle.isActive);
  const registered = await commands.getCommands();
  const declared = heddle.packageJSON.contributes.commands.map(({ command }) => command);
  assert.deepEqual(
    declared.filter((command) => !registered.includes(command)),
    [],
  );

  const { uri: folder } = workspace.workspaceFolders[0];
  assert.equal(await commands.executeCommand("heddle.run", { root: folder.fsPath, arguments: ["build"] }), 0);

  const uri = Uri.joinPath(folder, "suite.load");
  await workspace.fs.writeFile(uri, Buffer.from("load --name 'Flight[.]Rout' --ancestors\n"));
  const editor = await window.showTextDocument(uri);
  const diagnostic = (severity) => languages.getDiagnostics(uri).find((each) => each.severity === severity);

  const error = await until("an error", () => diagnostic(DiagnosticSeverity.Error));
  assert.match(error.message, /Route/);
  await editor.edit((edit) => edit.replace(error.range, "'Flight[.]Route'"));
  const summary = await until("a summary", () => diagnostic(DiagnosticSeverity.Information));
  assert.match(summary.message, /1 selected and 5 ancestors/);

  const { command } = await until("a CodeLens", async () => {
    const lenses = await commands.executeCommand("vscode.executeCodeLensProvider", uri);
    return lenses.find((lens) => lens.command.title === "Run (6)");
  });
  assert.equal(await commands.executeCommand(command.command, ...command.arguments), 0);
  await until("the report", () =>
    workspace.textDocuments.some(
      (each) =>
        each.uri.scheme === "output" && /'Flight\[\.\]Route' --ancestors\n.*Load succeeded/s.test(each.getText()),
    ),
  );

  await commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
  await workspace.fs.delete(uri);
};
