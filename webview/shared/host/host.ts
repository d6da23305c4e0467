// The page's line to the extension, and the state that outlives the page.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Handler, PageKind } from "../../../extension/editor/pages/kind";
import type { HostMessage, PageMessage } from "../../../extension/editor/pages/messages";

interface SavedState {
  address?: unknown;
  choices?: Record<string, unknown>;
  /** What the reader has picked in place of the subject that the page was opened for. */
  picked?: unknown;
}

/** Left by the script in the page's head, which has asked for the view. */
declare const opening: {
  editor: {
    postMessage(message: PageMessage): void;
    getState(): SavedState | undefined;
    setState(state: SavedState): void;
  };
  /** What came before `listen` was called. */
  messages: MessageEvent<unknown>[];
};

const { editor } = opening;
const waiting = new Map<number, (gives: unknown) => void>();
// An answer to a call from before a reload must not be taken for one to a new call.
let lastId = Date.now();

export function send(message: PageMessage): void {
  editor.postMessage(message);
}

export function listen<View>(
  onMessage: (message: Exclude<HostMessage<View>, { kind: "answer" }>) => void,
): void {
  const receive = (event: MessageEvent<unknown>): void => {
    if (typeof event.data !== "string") return;
    const data = JSON.parse(event.data) as HostMessage<View>;
    if (data.kind === "answer") {
      waiting.get(data.id)?.(data.gives);
      waiting.delete(data.id);
      return;
    }
    if ("address" in data) keepAddress(data.address);
    if (data.kind === "reopened") editor.setState({ ...editor.getState(), picked: undefined });
    onMessage(data);
  };
  window.onmessage = receive;
  opening.messages.splice(0).forEach(receive);
}

/** The reader's choices belong to one subject, so another address starts without any. */
function keepAddress(address: unknown): void {
  const isSame = JSON.stringify(editor.getState()?.address) === JSON.stringify(address);
  if (!isSame) editor.setState({ address });
}

/** Like `useState`, but it survives a change of tab and a reload of the window. */
export function useSaved<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => (editor.getState()?.choices?.[name] ?? initial) as T);
  const save = (next: T): void => {
    const state = editor.getState();
    editor.setState({ ...state, choices: { ...state?.choices, [name]: next } });
    setValue(next);
  };
  return [value, save];
}

/** For a page with a list of other subjects. It lasts until the user opens the page again. */
export function usePicked<T>(opened: T): [T, (value: T) => void] {
  const [, redraw] = useState({});
  const pick = (picked: T): void => {
    editor.setState({ ...editor.getState(), picked });
    redraw({});
  };
  return [(editor.getState()?.picked ?? opened) as T, pick];
}

type Reading<Page extends PageKind> = Awaited<ReturnType<Page["read"]>>;
type Calls<Page extends PageKind> = Reading<Page>["calls"];

/** A page's types follow from its definition in extension/editor/pages. */
export type ViewOf<Page extends PageKind> = Reading<Page>["view"];
type Takes<Call extends Handler> = Parameters<Call["run"]>[0];
type Gives<Call extends Handler> = Awaited<ReturnType<Call["run"]>>;

interface Host<C extends Record<string, Handler>> {
  /** Gives undefined if the call failed. */
  call: <Name extends keyof C & string>(
    name: Name,
    takes: Takes<C[Name]>,
  ) => Promise<Gives<C[Name]> | undefined>;
  /** The latest answer. It asks again when `takes` or `version` changes, and not while `takes` is unset. */
  useAnswer: <Name extends keyof C & string>(
    name: Name,
    takes: Takes<C[Name]> | undefined,
    version: unknown,
  ) => Gives<C[Name]> | undefined;
}

export function connect<Page extends PageKind>(): Host<Calls<Page>> {
  type C = Calls<Page>;
  const call: Host<C>["call"] = (name, takes) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve as (gives: unknown) => void);
      send({ kind: "call", id: lastId, name, takes });
    });

  const useAnswer: Host<C>["useAnswer"] = (name, takes, version) => {
    const [answer, setAnswer] = useState<Gives<C[typeof name]>>();
    // Before the page is painted, so that the answer travels meanwhile.
    useLayoutEffect(() => {
      let isLatest = true;
      if (takes === undefined) setAnswer(undefined);
      else void call(name, takes).then((gives) => isLatest && setAnswer(gives));
      return () => (isLatest = false);
    }, [JSON.stringify(takes), version]);
    return takes === undefined ? undefined : answer;
  };

  return { call, useAnswer };
}
