import type { Step } from '../../replay/api/blocks.ts';

/** What a script knows of the request that it answers. */
export interface Turn {
  /** The text that held the script's keyword. */
  readonly prompt: string;
  /** How many assistant turns have followed that text. */
  readonly step: number;
  /** How often this script has been begun, counting this time. */
  readonly run: number;
  /** The project's folder, or the copy of it that the agent is in. */
  readonly cwd: string;
  /** The whole conversation, as JSON. */
  readonly history: () => string;
}

export type Script = (turn: Turn) => readonly Step[];
