import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ToolItem } from '../../src/transcript/items.ts';
import type { ClaudeSandbox } from '../support/claude.ts';
import { until } from '../support/wait.ts';

/** Lets an agent run scripts unasked, while the command of `[bash]` still asks. */
export const MAY_RUN_SCRIPTS = { permissions: { defaultMode: 'default', allow: ['Bash(sh *)'] } };

let scripts = 0;

/** A script, and a way to wait for its exit code and what it printed. */
export function scripted(box: ClaudeSandbox, commands: string) {
  const file = join(box.project, `script-${++scripts}`);
  writeFileSync(file, `{\n${commands}\n} >${file}.out 2>&1\necho $? >${file}.part\nmv ${file}.part ${file}.code\n`);
  const outcome = async () => {
    await until(() => existsSync(`${file}.code`));
    return { code: Number(readFileSync(`${file}.code`, 'utf8')), output: readFileSync(`${file}.out`, 'utf8') };
  };
  return { command: `sh ${file}`, outcome };
}

export function bashCall(command: string): string {
  return `[call] Bash ${JSON.stringify({ command })}`;
}

export async function agentRuns(box: ClaudeSandbox, agent: string, commands: string) {
  const { command, outcome } = scripted(box, commands);
  await box.turn(agent, bashCall(command));
  return outcome();
}

export async function openRequest(box: ClaudeSandbox, name: string) {
  return JSON.parse(await box.ok('wait', name, '--for', 'waiting', '--json', '--timeout', '60')).request;
}

export async function lastCall(box: ClaudeSandbox, name: string) {
  return (await box.chat(name)).findLast(({ kind }) => kind === 'tool') as ToolItem;
}

export async function denied(box: ClaudeSandbox, name: string) {
  await box.ok('answer', name, 'deny');
  await box.reaches(name, 'idle');
}

export const ITSELF = { code: 3, output: /refused to answer a: an agent cannot answer for itself/ };

/** Allows the next request of the session `a`. */
export function approver(box: ClaudeSandbox) {
  return scripted(box, 'cockpit wait a --for waiting && cockpit answer a allow');
}

export function withoutVariables({ env }: ClaudeSandbox): string {
  return `env -i PATH=${env.PATH} COCKPIT_HOME=${env.COCKPIT_HOME}`;
}
