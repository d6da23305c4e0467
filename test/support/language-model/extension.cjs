// A language model of the editor. It passes each request on to the test's own server, whose address
// is in the workspace's model-address.txt.
/* eslint-disable @typescript-eslint/no-require-imports -- The editor loads extensions as CommonJS. */
const vscode = require("vscode");

const MODEL = {
  id: "scripted",
  name: "Scripted",
  family: "scripted",
  version: "1",
  maxInputTokens: 100_000,
  maxOutputTokens: 10_000,
  capabilities: {},
};

async function respond(_model, chat, _options, progress) {
  const file = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, "model-address.txt");
  const address = new TextDecoder().decode(await vscode.workspace.fs.readFile(file));
  const messages = chat.map(({ role, content }) => ({
    role: role === vscode.LanguageModelChatMessageRole.Assistant ? "assistant" : "user",
    content: content.map(({ value }) => value).join(""),
  }));
  const response = await fetch(address, { method: "POST", body: JSON.stringify({ messages }) });
  const { choices, error } = await response.json();
  if (error) throw new Error(error.message);
  // In pieces, as a real one sends it.
  for (const piece of choices[0].message.content.match(/[^]{1,200}/g) ?? [])
    progress.report(new vscode.LanguageModelTextPart(piece));
}

exports.activate = ({ subscriptions }) => {
  subscriptions.push(
    vscode.lm.registerLanguageModelChatProvider("test", {
      provideLanguageModelChatInformation: () => [MODEL],
      provideLanguageModelChatResponse: respond,
      provideTokenCount: async (_model, text) => Math.ceil(JSON.stringify(text).length / 4),
    }),
  );
};
