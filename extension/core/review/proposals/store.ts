import { randomBytes } from "node:crypto";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import pLimit from "p-limit";
import { EnvwrightError, type Failure, toFailure } from "../../errors/errors";
import { createFolder, exists, readJson, subfolderNames, writeJson } from "../../files/files";
import { compareText } from "../../util/text";
import { copyTree } from "../../files/tree";
import { hashTask } from "../../task/hash";
import { TaskTracker } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";
import { withLock } from "../../files/lock";
import {
  type Judgement,
  type Member,
  type Proposal,
  type ProposalRecord,
  proposalSchema,
} from "./proposal";
import { CLAIMS_FILE, homeOf, memberFolder, PROPOSED_FOLDER, RECORD_FILE } from "./folders";
import { editedMembers, membersNow } from "./members";
import { placesNow } from "./places";
import { recoverReplacements } from "./recover";
import { type Contents, contentsOf, labelsOf, statusOf } from "./status";

async function allIds(workspace: Workspace): Promise<string[]> {
  return (await subfolderNames(workspace.stateFolder("proposals"))).sort(compareText);
}

function readRecord(workspace: Workspace, id: string): Promise<ProposalRecord> {
  return readJson(path.join(homeOf(workspace, id), RECORD_FILE), proposalSchema);
}

/** Describes proposals as they stand at one moment, and reads each folder only once. */
class Reader {
  private readonly contents = new Map<string, Promise<Contents>>();

  private constructor(
    private readonly workspace: Workspace,
    readonly tracker: TaskTracker,
  ) {}

  static async open(workspace: Workspace): Promise<Reader> {
    return new Reader(workspace, await TaskTracker.read(workspace));
  }

  private readonly read = (folder: string): Promise<Contents> => {
    const contents = this.contents.get(folder) ?? contentsOf(folder);
    this.contents.set(folder, contents);
    return contents;
  };

  /** The proposal that `record` builds on. One that is gone leaves only the parent's path. */
  private async parentOf(
    { parent }: ProposalRecord,
    descendants: string[],
  ): Promise<Proposal | undefined> {
    const id = parent.proposal;
    if (!id || descendants.includes(id) || !(await allIds(this.workspace)).includes(id))
      return undefined;
    const record = await readRecord(this.workspace, id).catch(() => undefined);
    return record && this.describe(id, record, descendants);
  }

  async describe(
    id: string,
    record: ProposalRecord,
    descendants: string[] = [],
  ): Promise<Proposal> {
    const { workspace, tracker } = this;
    const { parent, validation, decision } = record;
    const above = await this.parentOf(record, [...descendants, id]);
    const places = await placesNow(workspace, tracker, record, above);
    const parentFolder = workspace.resolve(above?.path ?? above?.folder ?? places.parent);
    const now = decision ? undefined : await this.read(parentFolder);
    // Version 0.1 stored a hash of every byte where there is now a content hash.
    const contentHash = (stored: string): string =>
      now?.filesHash === stored ? now.hash : tracker.contentHash(stored);
    const proposal = {
      ...record,
      id,
      parent: { ...parent, path: places.parent, hash: contentHash(parent.hash) },
      target: places.target,
      validation: validation && { ...validation, parentHash: contentHash(validation.parentHash) },
      folder: path.join(homeOf(workspace, id), "files"),
      baseFolder: path.join(homeOf(workspace, id), "base"),
      parentFolder,
      parentStatus: above?.status,
      ...(record.members && { members: membersNow(workspace, tracker, record) }),
    };
    const edited = editedMembers(workspace, tracker, proposal.members);
    const status = await statusOf(proposal, this.read, edited);
    return { ...proposal, ...status, labels: labelsOf(record) };
  }
}

export interface ProposalList {
  /** Oldest first. */
  proposals: Proposal[];
  damaged: { id: string; failure: Failure }[];
}

export async function listProposals(workspace: Workspace): Promise<ProposalList> {
  const list: ProposalList = { proposals: [], damaged: [] };
  const ids = await allIds(workspace);
  if (!ids.length) return list;
  const reader = await Reader.open(workspace);
  await pLimit(8).map(ids, async (id) => {
    try {
      list.proposals.push(await reader.describe(id, await readRecord(workspace, id)));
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
  if (id) {
    const message = `"${prefix}" starts several IDs: ${[id, ...others].join(", ")}.`;
    throw new EnvwrightError("ambiguous-proposal", message, "Give more of the ID.");
  }
  const message = `There is no proposal "${prefix}".`;
  throw new EnvwrightError("no-such-proposal", message, "Name one that exists.", {
    action: { kind: "list-proposals" },
  });
}

/** Here and everywhere, the start of an ID will do if only one ID has it. */
export async function readProposal(workspace: Workspace, prefix: string): Promise<Proposal> {
  const id = await resolveId(workspace, prefix);
  return (await Reader.open(workspace)).describe(id, await readRecord(workspace, id));
}

/** Stores changes to the record. `write` takes the place of plainly writing its file. */
type Save = (
  changes: Partial<ProposalRecord>,
  write?: (record: ProposalRecord) => Promise<void>,
) => Promise<void>;

/**
 * Runs `work` on the proposal as it stands, while nobody else can change its record. Its files first
 * get the names that renames have brought, and the tracker afterwards sees what `work` did.
 */
export async function changeProposal(
  workspace: Workspace,
  prefix: string,
  work: (proposal: Proposal, save: Save) => void | Promise<void>,
): Promise<Proposal> {
  const id = await resolveId(workspace, prefix);
  const file = path.join(homeOf(workspace, id), RECORD_FILE);
  return withLock(homeOf(workspace, id), async () => {
    await recoverReplacements(workspace);
    let record = await readRecord(workspace, id);
    const save: Save = (changes, write = (next) => writeJson(file, next)) =>
      write((record = proposalSchema.parse({ ...record, ...changes })));
    const reader = await Reader.open(workspace);
    let proposal = await reader.describe(id, record);
    const { followRenames } = await import("./follow");
    // Only the members of a shared proposal are replaced, and each of them by its own files.
    const moved =
      !record.members && (await followRenames(workspace, reader.tracker, record, proposal));
    if (moved) {
      await save(moved);
      proposal = await (await Reader.open(workspace)).describe(id, record);
    }
    await work(proposal, save);
    return (await Reader.open(workspace)).describe(id, record);
  });
}

export interface NewProposal extends Pick<
  ProposalRecord,
  "proposer" | "title" | "reasons" | "author" | "tokens" | "attempts" | "details" | "replaces"
> {
  /** `hash` is `task.hash`. For a parent that is itself a proposal, `folder` is that one's target. */
  parent: { folder: string; hash: string; proposal?: string };
  /** Unless it `replaces` its parent, it gets a number if a folder or a waiting proposal has that path. */
  target: string;
  /** Copied to `files/`. */
  files: string;
  /** Copied to `base/`. Without it, every file shows as added. */
  base?: string;
  /** Where the proposer has validated exactly these files already. */
  judgement?: Judgement;
  /** Stored as `CLAIMS_FILE`. */
  claims?: object;
  /** The tasks that share it, each with its own folders and claims. */
  members?: { member: Member; files: string; base: string; claims?: object }[];
}

async function fillFolder(
  folder: string,
  { files, base, claims }: Pick<NewProposal, "files" | "base" | "claims">,
): Promise<void> {
  await copyTree(files, path.join(folder, "files"));
  await (base ? copyTree(base, path.join(folder, "base")) : mkdir(path.join(folder, "base")));
  if (claims) await writeJson(path.join(folder, CLAIMS_FILE), claims);
}

export async function createProposal(workspace: Workspace, fresh: NewProposal): Promise<Proposal> {
  return readProposal(workspace, await storeProposal(workspace, fresh));
}

/** Gives its ID. It appears whole or not at all, and touches nothing outside `.envwright/`. */
export async function storeProposal(
  workspace: Workspace,
  { files, base, claims, members, parent, target, judgement, ...fields }: NewProposal,
): Promise<string> {
  const id = randomBytes(4).toString("hex");
  await workspace.ignoreStateInGit();
  await mkdir(workspace.stateFolder("proposals"), { recursive: true });
  await withLock(workspace.stateFolder("proposals"), () =>
    createFolder(homeOf(workspace, id), async (draft) => {
      await fillFolder(draft, { files, base, claims });
      for (const [index, own] of (members ?? []).entries()) {
        await fillFolder(path.join(draft, memberFolder(index)), own);
        await copyTree(own.files, path.join(draft, memberFolder(index), PROPOSED_FOLDER));
      }
      const at = new Date().toISOString();
      const hashes = judgement && (await hashTask(path.join(draft, "files")));
      const record = proposalSchema.parse({
        ...fields,
        version: members ? 2 : 1,
        members: members?.map(({ member }) => member),
        createdAt: at,
        validation: judgement && { ...judgement, ...hashes, parentHash: parent.hash, at },
        parent: {
          path: workspace.relative(parent.folder),
          hash: parent.hash,
          proposal: parent.proposal,
        },
        target: fields.replaces
          ? workspace.relative(parent.folder)
          : await freeTarget(workspace, workspace.relative(target)),
      });
      await writeJson(path.join(draft, RECORD_FILE), record);
    }),
  );
  return id;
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
