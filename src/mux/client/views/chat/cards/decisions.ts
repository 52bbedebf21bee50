import { renderMarkdownLines, renderRequest, renderVerbatim } from '../../../../../transcript/render/request.ts';
import { textIn } from '../../../../../transcript/render/tools/call.ts';
import { rendererOf } from '../../../../../transcript/render/tools/renderers.ts';
import { wrapText } from '../../../../../transcript/text/wrap.ts';
import type { Answer, Dialog } from '../../../../protocol/api/agents.ts';
import { TextField } from '../../../../ui/text-field/text-field.ts';
import type { Card, Choice } from './card.ts';

type Of<Kind> = Extract<Dialog, { kind: Kind }>;
export type Send = (answer: Answer) => void;

const EDITS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];

function answering(label: string, answer: Answer, send: Send): Choice {
  return { label, isFinal: true, act: () => send(answer) };
}

function refusalWithReason(label: string, send: Send): Choice {
  const field = new TextField({ singleLine: true });
  const act = (): void => {
    const message = field.text.trim();
    if (message) send({ kind: 'deny', message });
  };
  return { label, field, isFinal: true, act };
}

export function permissionCard({ tool, input }: Of<'permission'>, send: Send): Card {
  // Where neither a hook nor the transcript has the call, the dialog's own words stand in for it.
  const screen = Object.keys(input ?? {}).length === 1 && !tool.startsWith('mcp__') ? textIn(input, 'screen') : '';
  const choices = [
    answering('Allow', { kind: 'allow' }, send),
    answering('Deny', { kind: 'deny' }, send),
    refusalWithReason('Deny, and say what to do instead', send),
    ...(EDITS.includes(tool)
      ? [answering('Allow, and accept later edits', { kind: 'allow', acceptEdits: true }, send)]
      : []),
  ];
  return {
    title: `Allow ${rendererOf(tool).label}?`,
    page: '',
    cursor: null,
    body: (width, options) => (screen ? renderVerbatim(screen, width) : renderRequest(tool, input, width, options)),
    choices: () => choices,
  };
}

export function planCard({ plan }: Of<'plan'>, send: Send): Card {
  const choices = [
    answering('Approve, and ask before edits', { kind: 'allow' }, send),
    answering('Approve, and accept edits', { kind: 'allow', acceptEdits: true }, send),
    answering('Keep planning', { kind: 'deny' }, send),
    refusalWithReason('Say what to change', send),
  ];
  return {
    title: 'Approve this plan?',
    page: '',
    cursor: null,
    body: (width, options) => renderMarkdownLines(plan, width, options),
    choices: () => choices,
  };
}

export function terminalCard(showTerminal: () => void): Card {
  return {
    title: 'Needs you in the terminal',
    page: '',
    cursor: 0,
    body: (width) => wrapText('Claude Code shows something that can only be answered there.', width),
    choices: () => [{ label: 'Go to the terminal', isFinal: true, act: showTerminal }],
  };
}
