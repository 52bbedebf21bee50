import type { RenderOptions } from '../../../../../transcript/render/context.ts';
import { renderMarkdownLines, renderRequest, renderVerbatim } from '../../../../../transcript/render/request.ts';
import type { Line } from '../../../../../transcript/text/line.ts';
import { wrapText } from '../../../../../transcript/text/wrap.ts';
import type { CardBody, CardOption, OptionsCardSpec } from '../../../../claude/dialogs/kinds/kind.ts';
import type { Answer } from '../../../../protocol/api/agents.ts';
import { TextField } from '../../../../ui/text-field/text-field.ts';
import type { Card, Choice } from './card.ts';

export type Send = (answer: Answer) => void;

/** A card with one page: some text, and a list of ways to answer. */
export function optionsCard(
  { title, body, options, cursor }: OptionsCardSpec,
  send: Send,
  showTerminal: () => void,
): Card {
  const choices = options.map((option) => choiceFor(option, send, showTerminal));
  return {
    title,
    page: '',
    cursor: cursor ?? null,
    body: (width, renderOptions) => renderBody(body, width, renderOptions),
    choices: () => choices,
  };
}

function choiceFor({ label, description, action }: CardOption, send: Send, showTerminal: () => void): Choice {
  if (action === 'show-terminal') return { label, description, isFinal: true, act: showTerminal };
  if (action !== 'deny-with-reason') return { label, description, isFinal: true, act: () => send(action) };
  const field = new TextField({ singleLine: true });
  const act = (): void => {
    const message = field.text.trim();
    if (message) send({ kind: 'deny', message });
  };
  return { label, field, isFinal: true, act };
}

function renderBody(body: CardBody, width: number, options: RenderOptions): readonly Line[] {
  switch (body.format) {
    case 'text':
      return wrapText(body.text, width);
    case 'markdown':
      return renderMarkdownLines(body.text, width, options);
    case 'verbatim':
      return renderVerbatim(body.text, width);
    case 'tool-call':
      return renderRequest(body.tool, body.input, width, options, body.patch);
  }
}
