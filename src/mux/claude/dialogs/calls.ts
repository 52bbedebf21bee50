import { basename } from 'node:path';
import { isFields } from '../../../transcript/records/fields.ts';
import type { Question } from '../../protocol/api/agents.ts';
import { stringOf } from '../files/json.ts';
import { withoutWhitespace } from '../screen/lines.ts';
import type { DialogView } from '../screen/parse.ts';
import { subjectOf } from './describe.ts';
import { tabOf } from './live.ts';
import { PLAN_TOOL, QUESTION_TOOL } from './request.ts';

/** A tool call that a dialog may be about, from a hook or the transcript. */
export interface ToolCall {
  readonly name: string;
  readonly input: unknown;
}

export function kindOfCall({ name }: ToolCall): DialogView['kind'] {
  return name === QUESTION_TOOL ? 'question' : name === PLAN_TOOL ? 'plan' : 'permission';
}

export function fieldOf({ input }: ToolCall, key: string): unknown {
  return isFields(input) ? input[key] : undefined;
}

function objectsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.filter(isFields) : [];
}

export function questionsOf(call: ToolCall): Question[] {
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
export function isAbout(view: DialogView, call: ToolCall): boolean {
  if (view.kind !== kindOfCall(call)) return false;
  if (view.kind === 'question') return tabOf(view, questionsOf(call)) !== null;
  if (view.kind === 'plan') return true;
  const command = stringOf(fieldOf(call, 'command'));
  if (command !== null) return withoutWhitespace(view.subject) === withoutWhitespace(command);
  const subject = subjectOf(call.input);
  if (subject === null) return false;
  const body = withoutWhitespace(view.body);
  const written = stringOf(fieldOf(call, 'new_string') ?? fieldOf(call, 'content'));
  if (written === null) return body.includes(withoutWhitespace(subject));
  // A diff has numbers and signs in its margin, also on the rows that a long line wraps to.
  const letters = (text: string): string => text.replace(/[^\p{L}]+/gu, '');
  const shown = letters(body);
  return (
    body.includes(withoutWhitespace(basename(subject))) &&
    written.split('\n').every((line) => shown.includes(letters(line)))
  );
}
