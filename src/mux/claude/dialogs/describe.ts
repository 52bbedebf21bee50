import { isFields } from '../../../transcript/records/fields.ts';
import { printableLine } from '../../../transcript/text/printable.ts';
import type { Dialog } from '../../protocol/api/agents.ts';
import { stringOf } from '../files/json.ts';

/** More than a row of the dashboard or a notification shows. */
const MAX_LENGTH = 160;
const SUBJECT_KEYS = ['command', 'file_path', 'notebook_path', 'url', 'pattern', 'query', 'skill', 'screen'];

/** The part of a tool's input by which a person knows the call. */
export function subjectOf(input: unknown): string | null {
  return isFields(input) ? stringOf(SUBJECT_KEYS.map((key) => input[key]).find(stringOf)) : null;
}

/** Completes "waiting for you to …". */
export function waitingPhrase(dialog: Dialog): string {
  const phrase = phraseOf(dialog);
  return printableLine(phrase.length > MAX_LENGTH ? `${phrase.slice(0, MAX_LENGTH)}…` : phrase);
}

/** Completes "allowed …". */
export function requestPhrase(dialog: Dialog): string {
  return waitingPhrase(dialog).replace(/^(answer:|allow|approve) /, '');
}

function phraseOf(dialog: Dialog): string {
  switch (dialog.kind) {
    case 'question':
      return `answer: ${dialog.questions[0]?.question || dialog.questions[0]?.header}`;
    case 'permission':
      return [`allow ${dialog.tool}`, subjectOf(dialog.input) ?? []].flat().join(': ');
    case 'plan':
      return 'approve a plan';
    case 'terminal':
      return 'answer in the terminal';
  }
}
