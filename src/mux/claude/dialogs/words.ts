import { printableLine } from '../../../transcript/text/printable.ts';
import { usageError } from '../../base/errors.ts';
import type { Answer, Dialog, Question } from '../../protocol/api/agents.ts';
import { type QuestionAnswer, wordingOf } from './decision.ts';
import { requestPhrase, waitingPhrase } from './describe.ts';

export interface Extras {
  readonly message?: string | undefined;
  readonly acceptEdits?: boolean;
}

/** What a dialog takes, on one line. */
function choicesOf(dialog: Dialog): string {
  if (dialog.kind !== 'question') return `allow or deny, to ${waitingPhrase(dialog)}`;
  const listed = dialog.questions.map(({ header, multiSelect, options }) => {
    const labels = options.map(({ label }) => label).join(' | ');
    return `${header} (${multiSelect ? 'any' : 'one'} of ${labels})`;
  });
  return `${listed.length === 1 ? '1 answer' : `${listed.length} answers`}: ${listed.join('; ')}; or deny`;
}

/** An answer from the words of a command line. */
export function answerFrom(dialog: Dialog, words: readonly string[], { message, acceptEdits }: Extras = {}): Answer {
  const [only] = words.length === 1 ? words : [];
  const questions = dialog.kind === 'question' ? dialog.questions : [];
  const isLabel = only !== undefined && questions.length === 1 && indexOf(questions[0] as Question, only) >= 0;
  const verdict = isLabel ? undefined : only?.trim().toLowerCase();
  if (verdict !== 'deny' && message !== undefined) throw usageError('bad-answer', '--message goes with deny');
  if (verdict !== 'allow' && acceptEdits) throw usageError('bad-answer', '--accept-edits goes with allow');
  if (verdict === 'deny') return { kind: 'deny', ...(message !== undefined && { message }) };
  if (dialog.kind !== 'question' && verdict === 'allow') return { kind: 'allow', acceptEdits: acceptEdits === true };
  if (dialog.kind !== 'question' || verdict === 'allow' || words.length !== questions.length) {
    throw usageError('bad-answer', `nothing was sent: give ${choicesOf(dialog)}`);
  }
  return { kind: 'choices', choices: questions.map((question, at) => choiceFrom(question, words[at] ?? '')) };
}

/** A label as it is written wins over one that differs in case or spacing. */
function indexOf({ options }: Question, word: string): number {
  const exact = options.findIndex(({ label }) => label === word.trim());
  return exact >= 0 ? exact : options.findIndex(({ label }) => loose(label) === loose(word));
}

function choiceFrom(question: Question, word: string): QuestionAnswer {
  const parts = question.multiSelect ? word.split(',') : [word];
  // A label may hold commas itself, so the longest run of parts that makes one is taken.
  const longest = Math.max(1, ...question.options.map(({ label }) => label.split(',').length));
  const options: number[] = [];
  const rest: string[] = [];
  for (let at = 0; at < parts.length; ) {
    let count = longest;
    const index = (): number => indexOf(question, parts.slice(at, at + count).join(','));
    while (count > 1 && index() < 0) count--;
    if (index() >= 0) options.push(index());
    else if (parts[at]?.trim()) rest.push(parts[at] as string);
    at += count;
  }
  return { options, text: (options.length === 0 ? word : rest.join(',')).trim() };
}

function loose(text: string): string {
  return text.normalize().trim().replace(/\s+/g, ' ').toLowerCase();
}

/** What was answered, and to what: a line, or one for each question. */
export function describeAnswer(dialog: Dialog, answer: Answer): string {
  if (answer.kind === 'deny') return `Denied ${requestPhrase(dialog)}`;
  if (answer.kind === 'allow' || dialog.kind !== 'question') return `Allowed ${requestPhrase(dialog)}`;
  const lines = dialog.questions.map(
    (question, at) => `Answered "${question.question}": ${wordingOf(question, answer.choices[at] as QuestionAnswer)}`,
  );
  return lines.map(printableLine).join('\n');
}

/** A warning for each piece of free text that was probably meant as a label. */
export function nearMisses(dialog: Dialog, answer: Answer): string[] {
  if (dialog.kind !== 'question' || answer.kind !== 'choices') return [];
  return dialog.questions.flatMap(({ options, multiSelect }, at) => {
    const text = answer.choices[at]?.text ?? '';
    const parts = new Set([text, ...(multiSelect ? text.split(',') : [])].map((part) => part.trim()).filter(Boolean));
    return [...parts].flatMap((part) => {
      const near = options.find(({ label }) => isOneSlip(loose(part), loose(label)));
      return near ? [`"${part}" was sent as free text; did you mean the option "${near.label}"?`] : [];
    });
  });
}

/** One character added, dropped or changed, or two neighbours swapped. */
function isOneSlip(typed: string, label: string): boolean {
  const [a, b] = [[...typed], [...label]];
  const at = Math.max(
    0,
    (a.length > b.length ? a : b).findIndex((_, index) => a[index] !== b[index]),
  );
  const agreeAfter = (inA: number, inB: number): boolean => a.slice(at + inA).join('') === b.slice(at + inB).join('');
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && agreeAfter(2, 2);
  return isSwap || agreeAfter(1, 1) || agreeAfter(1, 0) || agreeAfter(0, 1);
}
