import { fieldsOf } from '../../../../transcript/records/fields.ts';
import { stringOf } from '../../files/json.ts';
import {
  type ApprovalView,
  acceptsEdits,
  allowOrDeny,
  otherChoicesIn,
  otherOptions,
  readApproval,
  switchMode,
} from './approval.ts';
import type { DialogKind, DialogOf } from './kind.ts';

const TOOL = 'ExitPlanMode';

/** Claude Code has written a plan, and asks whether to carry it out. */
export const plan: DialogKind<DialogOf<'plan'>, ApprovalView> = {
  ...allowOrDeny,
  tool: TOOL,
  mode: 'plan',

  readScreen: (screen) => readApproval(screen, 'plan', /Would you like/),
  showsCall: () => true,
  fromCall: (id, { input }, view) => ({
    kind: 'plan',
    id,
    plan: stringOf(fieldsOf(input).plan) ?? view?.subject ?? '',
    ...otherChoicesIn(view, true),
  }),
  fromScreen: (id, view) => ({ kind: 'plan', id, plan: view.subject, ...otherChoicesIn(view, true) }),

  verb: 'approve',
  subject: () => 'a plan',
  request: (dialog) => ({ tool: TOOL, input: { plan: dialog.plan } }),
  card: (dialog) => ({
    layout: 'options',
    title: 'Approve this plan?',
    body: { format: 'markdown', text: dialog.plan },
    options: [
      { label: 'Approve, and ask before edits', action: { kind: 'allow' } },
      { label: 'Approve, and accept edits', action: { kind: 'allow', acceptEdits: true } },
      { label: 'Keep planning', action: { kind: 'deny' } },
      { label: 'Say what to change', action: 'deny-with-reason' },
      ...otherOptions(dialog),
    ],
  }),

  hookDecision: (_dialog, { input }, answer) => ({
    // Without its input, the approval of a plan is ignored.
    updatedInput: fieldsOf(input),
    // By default it would go back to whatever mode came before the plan, which may allow more than was asked for.
    ...switchMode(acceptsEdits(answer) ? 'acceptEdits' : 'default'),
  }),
};
