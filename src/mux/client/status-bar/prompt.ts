import { themeFor } from '../../../transcript/render/theme.ts';
import { span } from '../../../transcript/text/spans.ts';
import type { Size } from '../../screen/screen.ts';
import type { InputEvent } from '../../ui/input/events.ts';
import { fieldPicture, isCancel } from '../../ui/modals/controls.ts';
import { TextField } from '../../ui/text-field/text-field.ts';
import type { Picture, View } from '../../ui/view.ts';
import type { Workspace } from '../workspace.ts';

export interface Question {
  readonly label: string;
  readonly initial?: string;
  /** What Tab offers. */
  readonly completions?: readonly string[];
  /** Earlier answers, for Up and Down. The answer is added to it. */
  readonly history?: string[];
}

/** Asks for a line of text in the place of the status line. */
export class Prompt implements View {
  private readonly field = new TextField({ singleLine: true });
  private back = 0;

  constructor(
    private readonly workspace: Pick<Workspace, 'appearance'>,
    private readonly question: Question,
    private readonly answer: (text: string | null) => void,
  ) {
    this.field.set(question.initial ?? '');
  }

  draw({ cols }: Size): Picture {
    const theme = themeFor(this.workspace.appearance);
    const { lines, cursor } = fieldPicture(
      [span(this.question.label, { ...theme.accent, bold: true })],
      this.field,
      cols,
    );
    const offered = this.field.text ? this.matches() : [];
    return { lines: [[...(lines[0] ?? []), span(`   ${offered.join('  ')}`, theme.muted)]], cursor };
  }

  input(event: InputEvent): void {
    const name = event.type === 'key' ? event.name : '';
    const { history = [] } = this.question;
    if (isCancel(event)) this.answer(null);
    else if (name === 'Enter' || name === 'C-j') {
      if (this.field.text && history.at(-1) !== this.field.text) history.push(this.field.text);
      this.answer(this.field.text);
    } else if (name === 'Tab') this.complete();
    else if (name === 'Up' || name === 'Down') {
      this.back = Math.max(0, Math.min(history.length, this.back + (name === 'Up' ? 1 : -1)));
      this.field.set(history[history.length - this.back] ?? '');
    } else this.field.input(event);
  }

  dispose(): void {}

  private matches(): string[] {
    const { text } = this.field;
    return (this.question.completions ?? []).filter((word) => word.startsWith(text) && word !== text);
  }

  private complete(): void {
    const [first, ...others] = this.matches();
    if (first === undefined) return;
    let common = first;
    while (!others.every((word) => word.startsWith(common))) common = common.slice(0, -1);
    this.field.set(others.length === 0 ? `${common} ` : common);
  }
}
