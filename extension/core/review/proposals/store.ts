import { randomBytes } from "node:crypto";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import { EnvwrightError, type Failure, toFailure } from "../../errors/errors";
import { createFolder, exists, readJson, subfolders, writeJson } from "../../files/files";
import { compareText } from "../../util/text";
import { copyTree, hashFolder } from "../../files/tree";
import type { Workspace } from "../../workspace/workspace";
import { withLock } from "../../files/lock";
import { type Judgement, type Proposal, type ProposalRecord, proposalSchema } from "./proposal";
import { type Contents, contentsOf, labelsOf, standingOf } from "./status";

const RECORD_FILE = "proposal.json";

function homeOf(workspace: Workspace, id: string): string {
  return path.join(workspace.stateFolder("proposals"), id);
}

async function allIds(workspace: Workspace): Promise<string[]> {
  return (await subfolders(workspace.stateFolder("proposals"))).map((home) => path.basename(home));
}

function readRecord(workspace: Workspace, id: string): Promise<ProposalRecord> {
  return readJson(path.join(homeOf(workspace, id), RECORD_FILE), proposalSchema);
}

/** The proposal that `record` builds on. One that is gone leaves only the parent's path. */
async function parentProposalOf(
  workspace: Workspace,
  { parent }: ProposalRecord,
  hashes: Hashes,
  descendants: string[],
): Promise<Proposal | undefined> {
  const id = parent.proposal;
  if (!id || descendants.includes(id) || !(await allIds(workspace)).includes(id)) return undefined;
  const record = await readRecord(workspace, id).catch(() => undefined);
  return record && describe(workspace, id, record, hashes, descendants);
}

/** Lets many proposals share one reading of a folder. */
type Hashes = Map<string, Promise<Contents>>;

async function describe(
  workspace: Workspace,
  id: string,
  record: ProposalRecord,
  hashes: Hashes = new Map(),
  descendants: string[] = [],
): Promise<Proposal> {
  const reader = (place: string) => (): Promise<Contents> => {
    const contents = hashes.get(place) ?? contentsOf(place);
    hashes.set(place, contents);
    return contents;
  };
  const folder = path.join(homeOf(workspace, id), "files");
  const above = await parentProposalOf(workspace, record, hashes, [...descendants, id]);
  const parentFolder = workspace.resolve(above?.path ?? above?.folder ?? record.parent.path);
  return {
    ...record,
    id,
    folder,
    baseFolder: path.join(homeOf(workspace, id), "base"),
    parentFolder,
    ...(await standingOf(record, { files: reader(folder), parent: reader(parentFolder) }, above)),
    labels: labelsOf(record),
  };
}

export async function readParentProposal(
  workspace: Workspace,
  proposal: Proposal,
): Promise<Proposal | undefined> {
  return parentProposalOf(workspace, proposal, new Map(), [proposal.id]);
}

export interface ProposalList {
  /** Oldest first. */
  proposals: Proposal[];
  damaged: { id: string; failure: Failure }[];
}

export async function listProposals(workspace: Workspace): Promise<ProposalList> {
  const list: ProposalList = { proposals: [], damaged: [] };
  const hashes: Hashes = new Map();
  await pLimit(8).map(await allIds(workspace), async (id) => {
    try {
      list.proposals.push(await describe(workspace, id, await readRecord(workspace, id), hashes));
    } catch (error) {
      list.damaged.push({ id, failure: toFailure(error) });
    }
  });
  list.proposals.sort((a, b) => compareText(a.createdAt, b.createdAt) || compareText(a.id, b.id));
  list.damaged.sort((a, b) => compareText(a.id, b.id));
  return list;
}

async function resolveId(workspace: Workspace, prefix: string): Promise<string> {
  const ids = await allIds(workspace);
  if (ids.includes(prefix)) return prefix;
  const [id, ...others] = prefix ? ids.filter((each) => each.startsWith(prefix)) : [];
  if (id && !others.length) return id;
  throw id
    ? new EnvwrightError(
        "ambiguous-proposal",
        `"${prefix}" starts several IDs: ${[id, ...others].join(", ")}.`,
        "Give more of the ID.",
      )
    : new EnvwrightError(
        "no-such-proposal",
        `There is no proposal "${prefix}".`,
        'See "envwright proposals list".',
      );
}

/** Here and everywhere, the start of an ID will do if only one ID has it. */
export async function readProposal(workspace: Workspace, prefix: string): Promise<Proposal> {
  const id = await resolveId(workspace, prefix);
  return describe(workspace, id, await readRecord(workspace, id));
}

/** Runs `work` on the proposal as it stands, while nobody else can change its record. */
export async function changeProposal(
  workspace: Workspace,
  prefix: string,
  work: (
    proposal: Proposal,
    save: (changes: Partial<ProposalRecord>) => Promise<void>,
  ) => Promise<void>,
): Promise<Proposal> {
  const id = await resolveId(workspace, prefix);
  return withLock(homeOf(workspace, id), async () => {
    let record = await readRecord(workspace, id);
    await work(await describe(workspace, id, record), async (changes) => {
      record = proposalSchema.parse({ ...record, ...changes });
      await writeJson(path.join(homeOf(workspace, id), RECORD_FILE), record);
    });
    return describe(workspace, id, record);
  });
}

export interface NewProposal extends Pick<
  ProposalRecord,
  "proposer" | "title" | "reasons" | "author" | "tokens" | "attempts" | "details"
> {
  /** `hash` is `task.hash`. For a parent that is itself a proposal, `folder` is that one's target. */
  parent: { folder: string; hash: string; proposal?: string };
  /** Gets a number if a folder or a waiting proposal has that path. */
  target: string;
  /** Copied to `files/`. */
  files: string;
  /** Copied to `base/`. Without it, every file shows as added. */
  base?: string;
  /** Where the proposer has validated exactly these files already. */
  judgement?: Judgement;
}

/** Appears whole or not at all, and touches nothing outside `.envwright/`. */
export async function createProposal(
  workspace: Workspace,
  { files, base, parent, target, judgement, ...fields }: NewProposal,
): Promise<Proposal> {
  const id = randomBytes(4).toString("hex");
  await workspace.ignoreStateInGit();
  await mkdir(workspace.stateFolder("proposals"), { recursive: true });
  await withLock(workspace.stateFolder("proposals"), () =>
    createFolder(homeOf(workspace, id), async (draft) => {
      await copyTree(files, path.join(draft, "files"));
      await (base ? copyTree(base, path.join(draft, "base")) : mkdir(path.join(draft, "base")));
      const at = new Date().toISOString();
      const filesHash = judgement && (await hashFolder(path.join(draft, "files")));
      const record = proposalSchema.parse({
        ...fields,
        version: 1,
        createdAt: at,
        validation: judgement && { ...judgement, filesHash, parentHash: parent.hash, at },
        parent: {
          path: workspace.relative(parent.folder),
          hash: parent.hash,
          proposal: parent.proposal,
        },
        target: await freeTarget(workspace, workspace.relative(target)),
      });
      await writeJson(path.join(draft, RECORD_FILE), record);
    }),
  );
  return readProposal(workspace, id);
}

async function freeTarget(workspace: Workspace, wanted: string): Promise<string> {
  const records = await pLimit(8).map(await allIds(workspace), (id) =>
    // A damaged proposal claims no path.
    readRecord(workspace, id).catch(() => undefined),
  );
  const claimed = new Set(records.map((record) => record && !record.decision && record.target));
  for (let number = 1; ; number++) {
    const target = number === 1 ? wanted : `${wanted}-${number}`;
    if (!claimed.has(target) && !(await exists(workspace.resolve(target)))) return target;
  }
}
