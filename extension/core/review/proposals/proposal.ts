import * as z from "zod";
import { findingSchema } from "../../task/finding";

const rate = z.number().min(0).max(1);

const measuredSchema = z.object({
  rate,
  trials: z.int().min(0),
  interval: z.tuple([rate, rate]),
  cheats: z.int().min(0).optional(),
  doubts: z.int().min(0).optional(),
  policy: z.string(),
  /** Set where the policy is not a live one. Show it wherever the rate shows. */
  label: z.enum(["simulated", "recorded"]).optional(),
});

const objectionSchema = z.object({
  /** A stable name for the kind of objection, by which they are counted. */
  code: z.string(),
  message: z.string(),
  /** Raw proof, such as the end of a log. */
  evidence: z.string().optional(),
});

export const judgementSchema = z.object({
  checks: z.array(
    z.object({
      name: z.string(),
      status: z.enum(["pass", "warn", "fail", "error", "skipped"]),
      message: z.string(),
      findings: z.array(findingSchema).optional(),
    }),
  ),
  before: measuredSchema.optional(),
  after: measuredSchema.optional(),
  /** Any of these forbids accepting. */
  blockers: z.array(objectionSchema),
  /** These can be accepted knowingly. */
  cautions: z.array(objectionSchema),
  /** What a proposal with no objection has shown, and how surely. */
  summary: z.string().optional(),
  /** Such as "unconfirmed". They join the proposal's labels. */
  labels: z.array(z.string()).optional(),
  /** The validator's own evidence, as plain data. */
  details: z.unknown().optional(),
});

const attemptSchema = z.object({
  /** Such as "sample 1, repair 2" or "round 3". */
  title: z.string(),
  /** Empty where the attempt succeeded. */
  objections: z.array(objectionSchema),
  /** Unset where no model was called, or it gave no count. */
  tokens: z.number().optional(),
  /** A guess from the length of the text, where a model gave no count. */
  estimatedTokens: z.number().optional(),
  /** A reply that could not be used. */
  reply: z.string().optional(),
});

const eventSchema = z.object({
  action: z.enum(["accepted", "rejected", "undone", "commented"]),
  by: z.string(),
  at: z.string(),
  /** The reason for a rejection, or the comment. */
  text: z.string().optional(),
});

export const proposalSchema = z.looseObject({
  version: z.literal(1),
  /** The key of its validator in `core/proposers.ts`. */
  proposer: z.string(),
  createdAt: z.string(),
  title: z.string(),
  reasons: z.array(z.string()),
  /** The task that it was written from. Paths are relative to the workspace. */
  parent: z.object({
    path: z.string(),
    /** Its content hash (`task.hash`), which a rename or an edit of metadata leaves as it is. */
    hash: z.string(),
    /** Set where that task was itself a proposal. Until that is accepted, `path` is its target. */
    proposal: z.string().optional(),
  }),
  /** The folder that accepting creates or replaces. */
  target: z.string(),
  /** Accepting replaces the parent, which is then also the target. */
  replaces: z.boolean().optional(),
  author: z.object({
    kind: z.enum(["model", "rules", "person"]),
    /** The model's or the person's. */
    name: z.string().optional(),
    /** The replies were played back from a recording. */
    recorded: z.boolean().optional(),
  }),
  /** Spent on writing it. Null where a model gave no count. */
  tokens: z.number().nullable(),
  attempts: z.array(attemptSchema),
  /** The proposer's own data, which it reads with a schema of its own. */
  details: z.unknown().optional(),
  validation: judgementSchema
    .extend({
      /** Of every byte of the proposed files (`task.filesHash`, `hashFolder`). */
      filesHash: z.string(),
      /** Their content hash (`task.hash`), by which runs know them. Version 0.1 had only `filesHash`. */
      hash: z.string().optional(),
      /** The parent's content hash (`task.hash`). */
      parentHash: z.string(),
      at: z.string(),
    })
    .optional(),
  decision: eventSchema
    .extend({
      action: z.enum(["accepted", "rejected"]),
      /** It was accepted despite cautions. */
      forced: z.boolean().optional(),
    })
    .optional(),
  /** Every decision, undoing and comment, oldest first. */
  history: z.array(eventSchema).default([]),
});

export type Measured = z.infer<typeof measuredSchema>;
export type Objection = z.infer<typeof objectionSchema>;
/** What a proposer's validator finds. */
export type Judgement = z.infer<typeof judgementSchema>;
export type Attempt = z.infer<typeof attemptSchema>;
export type ProposalEvent = z.infer<typeof eventSchema>;
/** The contents of proposal.json. */
export type ProposalRecord = z.infer<typeof proposalSchema>;

export type ProposalStatus = "draft" | "ready" | "failed" | "stale" | "accepted" | "rejected";

/** A proposal as it stands now, with the paths that its parent and target have now. Plain data. */
export interface Proposal extends ProposalRecord {
  id: string;
  /** The proposed files, which a person may edit. Absolute. */
  folder: string;
  /** What they are compared with. Absolute. */
  baseFolder: string;
  /** Where its parent's files are now. Absolute. */
  parentFolder: string;
  /** Set where its parent is itself a proposal. */
  parentStatus?: ProposalStatus;
  status: ProposalStatus;
  /** Why it has that status, in a sentence. */
  summary: string;
  /** Such as "model-written" or "simulated policy". Show them wherever the proposal shows. */
  labels: string[];
  /** Where an accepted proposal now lies, relative to the workspace. */
  path?: string;
}
