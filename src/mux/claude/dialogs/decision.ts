import { isFields } from '../../../transcript/records/fields.ts';
import { usageError } from '../../base/errors.ts';
import type { Answer, Dialog, Question } from '../../protocol/api/agents.ts';
import { withoutWhitespace } from '../screen/lines.ts';
import { cleanMessage } from '../send/message.ts';
import type { ToolCall } from './calls.ts';

export type QuestionAnswer = Extract<Answer, { kind: 'choices' }>['choices'][number];

/** The answer in the form that is sent. Throws a usage error if it does not fit the dialog. */
export function checkAnswer(dialog: Dialog, answer: Answer): Answer {
  const refuse = (cause: string): never => {
    throw usageError('bad-answer', `${cause}; nothing was sent`);
  };
  const clean = (text = ''): string => cleanMessage(text).trim();
  if (dialog.kind === 'terminal') return refuse('this dialog can only be answered in the terminal');
  if (answer.kind === 'deny') return { kind: 'deny', message: clean(answer.message) };
  if (dialog.kind !== 'question') return answer.kind === 'allow' ? answer : refuse('this takes allow or deny');
  const { questions } = dialog;
  if (answer.kind === 'allow' || answer.choices.length !== questions.length) {
    return refuse(`this takes one answer for each of ${questions.length} questions`);
  }
  const choices = answer.choices.map((choice, at) => {
    const { header, multiSelect, options: offered } = questions[at] as Question;
    const options = [...new Set(choice.options)].sort((a, b) => a - b);
    const text = clean(choice.text);
    const count = options.length + (text === '' ? 0 : 1);
    if (options.some((index) => offered[index] === undefined)) refuse(`${header} has no such option`);
    if (count === 0) refuse(`${header} has no answer`);
    if (count > 1 && !multiSelect) refuse(`${header} takes one answer`);
    return { options, text };
  });
  return { kind: 'choices', choices };
}

/** An answer as Claude Code words it. */
export function wordingOf({ options, multiSelect }: Question, choice: QuestionAnswer): string {
  return [...choice.options.map((index) => options[index]?.label ?? ''), choice.text]
    .filter(Boolean)
    .map((part) => (multiSelect && /, |"/.test(part) ? JSON.stringify(part) : part))
    .join(', ');
}

/** In any order, since the terminal lists a multiple choice in the order of ticking, and however it is quoted. */
export function isWordingOf(shown: string, question: Question, choice: QuestionAnswer): boolean {
  const parts = (text: string): string =>
    withoutWhitespace(text.replace(/\\+[nt]?|"/g, ''))
      .split(',')
      .sort()
      .join();
  return parts(shown) === parts(wordingOf(question, choice));
}

/** What the PermissionRequest hook prints for an answer. */
export function decisionFor(dialog: Dialog, call: ToolCall, answer: Answer): object {
  if (answer.kind === 'deny') {
    // As in the terminal, a bare no ends the turn, and one with a reason lets the model go on.
    return answer.message ? { behavior: 'deny', message: answer.message } : { behavior: 'deny', interrupt: true };
  }
  const input = isFields(call.input) ? call.input : {};
  if (answer.kind === 'choices') {
    const questions = dialog.kind === 'question' ? dialog.questions : [];
    const answers = questions.map((each, at) => [each.question, wordingOf(each, answer.choices[at] as QuestionAnswer)]);
    return { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(answers) } };
  }
  // Left to itself, a plan would go back to whatever mode came before it, which may allow more than was asked for.
  const mode = answer.acceptEdits ? 'acceptEdits' : dialog.kind === 'plan' && 'default';
  return {
    behavior: 'allow',
    // Without its input, the approval of a plan is ignored.
    ...(dialog.kind === 'plan' && { updatedInput: input }),
    ...(mode && { updatedPermissions: [{ type: 'setMode', mode, destination: 'session' }] }),
  };
}
