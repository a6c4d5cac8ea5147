import type { Wish } from "../src/panels/messages";

declare function acquireVsCodeApi(): { postMessage(wish: Wish): void };

const editor = acquireVsCodeApi();

export function ask(wish: Wish): void {
  editor.postMessage(wish);
}
