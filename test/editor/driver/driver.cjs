// Answers each line on the test's socket by calling the function in it.
const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const vscode = require("vscode");

exports.activate = () => {
  if (!process.env.HEDDLE_TEST_SOCKET) return;
  const socket = connect(process.env.HEDDLE_TEST_SOCKET);
  socket.on("error", () => {});
  createInterface({ input: socket }).on("line", async (line) => {
    const { id, source, args } = JSON.parse(line);
    const reply = (outcome) => socket.write(`${JSON.stringify({ id, ...outcome })}\n`);
    try {
      reply({ value: await new Function("require", `return ${source}`)(require)(vscode, ...args) });
    } catch (error) {
      reply({ error: error?.stack ?? String(error) });
    }
  });
};
