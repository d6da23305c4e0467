import path from "node:path";
import * as vscode from "vscode";
import { type Failure, printable, toFailure } from "../../core/use-cases/common";
import type { App } from "../app";
import { watchFiles } from "../projects/watch";
import { fileOf, inBackground, showError } from "../ui/failures";
import { loadPage } from "./html";
import { openAsText, type PageKind, type Reading } from "./kind";
import { type HostMessage, pageMessageSchema } from "./messages";

const MIN_PAUSE_MS = 150;
/** A first reading can take a minute, most of it waiting, and the page must not stand still after it. */
const MAX_PAUSE_MS = 2000;
const LIVE_INTERVAL_MS = 1000;

/** A string is quick to compare with the last message, and VS Code posts it without a scan for buffers. */
function encode(message: HostMessage): string {
  return JSON.stringify(message);
}

/** Keeps one panel in step with its subject, for as long as the panel is open. */
export class PageSession<Address = unknown> {
  private reading?: Reading;
  private failure?: Failure;
  private latest?: string;
  private pendingStep?: number;
  private isReopened = false;
  private isListening = false;
  private isOutdated = true;
  private isReading = false;
  private isClosed = false;
  private nextReadAt = 0;
  private timer?: NodeJS.Timeout;
  private watchers: vscode.Disposable[] = [];

  constructor(
    private readonly app: App,
    readonly panel: vscode.WebviewPanel,
    readonly kind: PageKind<Address>,
    public address: Address,
  ) {
    const listeners = [
      panel.webview.onDidReceiveMessage((message) => inBackground(this.receive(message))),
      panel.onDidChangeViewState(() => {
        // A hidden page is unloaded, and says when it is ready again.
        if (!panel.visible) this.isListening = false;
        else if (this.isOutdated) this.refresh();
      }),
    ];
    panel.onDidDispose(() => {
      this.isClosed = true;
      clearTimeout(this.timer);
      vscode.Disposable.from(...listeners, ...this.watchers).dispose();
    });
    loadPage(panel.webview, kind.name);
    this.navigate(address);
  }

  navigate(address: Address): void {
    this.address = address;
    this.reading = this.failure = this.latest = undefined;
    this.nextReadAt = 0;
    vscode.Disposable.from(...this.watchers).dispose();
    const { sections = [], files = [], events = [] } = this.kind.follows(address);
    this.watchers = [
      this.app.projects.onDidRead(sections, () => this.refresh()),
      ...files.flatMap((file) => watch(file, () => this.refresh())),
      ...events.map((event) => event(() => this.refresh())),
    ];
    this.refresh();
  }

  /** The user has asked for this page again, so it drops any other subject that was picked on it. */
  reopen(): void {
    this.isReopened = true;
    this.sendReopened();
  }

  revealStep(step: number): void {
    this.pendingStep = step;
    this.sendStep();
  }

  private refresh(): void {
    // A closed panel throws at any question.
    if (this.isClosed) return;
    this.isOutdated = true;
    // A hidden page still reads a new subject once, for the title of its tab.
    const canWait = !this.panel.visible && this.latest !== undefined;
    if (this.isReading || canWait) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => inBackground(this.readThrottled()),
      Math.max(0, this.nextReadAt - Date.now()),
    );
  }

  private async readThrottled(): Promise<void> {
    const [address, start] = [this.address, Date.now()];
    this.isReading = true;
    this.isOutdated = false;
    await this.read().finally(() => (this.isReading = false));
    // A running job changes its files all the time, and must not keep the extension busy.
    const pause = Math.min(MAX_PAUSE_MS, Math.max(MIN_PAUSE_MS, 2 * (Date.now() - start)));
    if (address === this.address) this.nextReadAt = Date.now() + pause;
    if (this.isOutdated as boolean) this.refresh();
    else if (this.reading?.isLive) this.timer = setTimeout(() => this.refresh(), LIVE_INTERVAL_MS);
  }

  private async read(): Promise<void> {
    const { address } = this;
    const result = await this.kind.read(address, this.app).catch(toFailure);
    if (this.isClosed || address !== this.address) return;
    let latest: string;
    if ("view" in result) {
      [this.reading, this.failure] = [result, undefined];
      this.panel.title = printable(result.title);
      latest = encode({ kind: "view", address, view: result.view });
    } else {
      this.failure = result;
      latest = encode({ kind: "failure", address, failure: result });
    }
    if (latest === this.latest) return;
    this.latest = latest;
    this.sendLatest();
  }

  private sendReopened(): void {
    if (!this.isReopened || !this.isListening) return;
    this.send(encode({ kind: "reopened" }));
    this.isReopened = false;
  }

  private sendLatest(): void {
    this.sendReopened();
    if (this.latest && this.isListening) this.send(this.latest);
    this.sendStep();
  }

  private sendStep(): void {
    if (this.pendingStep === undefined || !this.isListening || !this.reading) return;
    this.send(encode({ kind: "reveal", step: this.pendingStep }));
    this.pendingStep = undefined;
  }

  private send(message: string): void {
    if (!this.isClosed) void this.panel.webview.postMessage(message);
  }

  private async receive(received: unknown): Promise<void> {
    const message = pageMessageSchema.parse(received);
    if (message.kind === "call") {
      const gives = await this.answer(message.name, message.takes).catch(showError);
      this.send(encode({ kind: "answer", id: message.id, gives }));
      return;
    }
    if (message.kind === "openFault") return this.openFault();
    this.isListening = true;
    this.sendLatest();
    if (this.failure) this.refresh();
  }

  private async openFault(): Promise<void> {
    const file = this.failure && (await fileOf(this.failure));
    if (file) await openAsText(file);
  }

  private async answer(name: string, takes: unknown): Promise<unknown> {
    const handler = new Map(Object.entries(this.reading?.calls ?? {})).get(name);
    return handler && (await handler.run(handler.schema.parse(takes)));
  }
}

/** Watches a file, or all that is below a folder. */
function watch(file: string, onChange: () => void): vscode.Disposable[] {
  const onEvent = (changed: string): void => {
    if (changed.startsWith(file)) onChange();
  };
  return [watchFiles(path.dirname(file), "*", onEvent), watchFiles(file, "**", onEvent)];
}
