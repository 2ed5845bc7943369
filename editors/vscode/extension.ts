// Starts `trellis lsp` for .problem files.

import { window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const command: string = workspace.getConfiguration("trellis").get("path", "trellis");
  // Not the old versions that a diff shows, whose `use` lines would find no file.
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "trellis", scheme }));
  client = new LanguageClient("trellis", "Trellis", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`\`${command} lsp\` did not start. Install Trellis, or set \`trellis.path\`.`);
  }
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
}
