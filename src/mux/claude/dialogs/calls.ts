import { basename } from 'node:path';
import { isFields } from '../../../transcript/records/fields.ts';
import type { Question } from '../../protocol/api/agents.ts';
import { stringOf } from '../json.ts';
import { squash } from '../screen/lines.ts';
import type { DialogView } from '../screen/parse.ts';
import { subjectOf } from './describe.ts';
import { tabOf } from './live.ts';
import { PLAN_TOOL, QUESTION_TOOL } from './request.ts';

/** A tool call that a dialog may be about, from a hook or the transcript. */
export interface Call {
  readonly name: string;
  readonly input: unknown;
}

export function kindOf({ name }: Call): DialogView['kind'] {
  return name === QUESTION_TOOL ? 'question' : name === PLAN_TOOL ? 'plan' : 'permission';
}

export function fieldOf({ input }: Call, key: string): unknown {
  return isFields(input) ? input[key] : undefined;
}

function objectsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.filter(isFields) : [];
}

export function questionsOf(call: Call): Question[] {
  return objectsIn(fieldOf(call, 'questions')).map((each) => ({
    question: stringOf(each.question) ?? '',
    header: stringOf(each.header) ?? '',
    multiSelect: each.multiSelect === true,
    options: objectsIn(each.options).map(({ label, description }) => ({
      label: stringOf(label) ?? '',
      description: stringOf(description) ?? '',
    })),
  }));
}

/** Whether the screen's dialog is about this call. It errs towards no: keys answer the screen, whatever a card shows. */
export function isAbout(view: DialogView, call: Call): boolean {
  if (view.kind !== kindOf(call)) return false;
  if (view.kind === 'question') return tabOf(view, questionsOf(call)) !== null;
  if (view.kind === 'plan') return true;
  const command = stringOf(fieldOf(call, 'command'));
  if (command !== null) return squash(view.subject) === squash(command);
  const subject = subjectOf(call.input);
  if (subject === null) return false;
  const body = squash(view.body);
  const written = stringOf(fieldOf(call, 'new_string') ?? fieldOf(call, 'content'));
  if (written === null) return body.includes(squash(subject));
  // A diff has numbers and signs in its margin, also on the rows that a long line wraps to.
  const letters = (text: string): string => text.replace(/[^\p{L}]+/gu, '');
  const shown = letters(body);
  return body.includes(squash(basename(subject))) && written.split('\n').every((line) => shown.includes(letters(line)));
}
