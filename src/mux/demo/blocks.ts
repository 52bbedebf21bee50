import { randomBytes } from 'node:crypto';

export type Block =
  | { readonly type: 'text'; readonly text: string; readonly paceMs: number }
  | { readonly type: 'thinking'; readonly thinking: string }
  | { readonly type: 'tool_use'; readonly id: string; readonly name: string; readonly input: object }
  /** The stream breaks off here with an error. */
  | { readonly type: 'cut' };

export type HttpError = 400 | 401 | 404 | 429 | 500 | 529;

/** One assistant turn. */
export type Step = readonly Block[] | HttpError;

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

export function newId(prefix: string): string {
  return `${prefix}_01${randomBytes(11).toString('hex')}`;
}

export function text(body: string, paceMs = 5): Block {
  return { type: 'text', text: body, paceMs };
}

export function thinking(body: string): Block {
  return { type: 'thinking', thinking: body };
}

export function tool(name: string, input: object): Block {
  return { type: 'tool_use', id: newId('toolu'), name, input };
}

export function bash(command: string, description: string): Block {
  return tool('Bash', { command, description });
}
