import type { Agent } from '../../claude/agent.ts';
import type { AgentState, AgentsApi } from '../../protocol/api/agents.ts';
import type { Status } from '../../protocol/api/sessions.ts';
import { streamState } from '../../protocol/keep-sending.ts';
import type { ServerContext, Service } from '../../protocol/service.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import { AnswerAnnotator } from '../consent/answers.ts';
import type { Consent } from '../consent/consent.ts';
import type { TmuxService } from '../tmux-service.ts';
import { fitToFrame } from './batches.ts';
import { Sender } from './sender.ts';
import { streamChat, streamRaw } from './streams.ts';

function stateOf(agent: Agent | undefined, status: Status): AgentState {
  return {
    status,
    background: agent?.activity?.background ?? 0,
    dialog: fitToFrame(agent?.dialog ?? null),
    outbox: agent?.outbox ?? [],
  };
}

/** Serves the chat, state and controls of each Claude Code, whether the keeper or tmux hosts it. */
export async function startAgents(
  context: ServerContext,
  sessions: Sessions,
  tmux: TmuxService,
  consent: Consent,
): Promise<Service<AgentsApi>> {
  const sender = new Sender(context, sessions, tmux);

  async function agentOf(ref: string): Promise<Agent> {
    return tmux.observed(ref) ?? sessions.agentOf((await sessions.resolve(ref)).id);
  }

  return {
    handlers: {
      async 'agent.chat'(params, _caller, writer) {
        const observed = tmux.observed(params.session);
        if (observed) return streamChat(observed, params, writer);
        const { id } = await sessions.resolve(params.session);
        const answers = consent.answersOf(id);
        return streamChat(sessions.agentOf(id), params, writer, answers && new AnswerAnnotator(answers));
      },
      'agent.raw': async ({ session, follow }, _caller, writer) => streamRaw(await agentOf(session), follow, writer),

      async 'agent.state'({ session }, _caller, writer) {
        const observed = tmux.observed(session);
        const info = observed ? undefined : await sessions.resolve(session);
        const agent = info?.kind === 'claude' ? sessions.agentOf(info.id) : observed;
        const status = (): Status =>
          agent?.activity?.status ?? (info ? (sessions.get(info.id) ?? info).status : 'exited');
        const onSession = (listener: () => void): (() => void) =>
          sessions.onChange(({ id }) => id === info?.id && listener());
        await agent?.refresh();
        const sources = agent ? [onSession, agent.onChange] : [onSession];
        await streamState(() => stateOf(agent, status()), sources, writer);
      },

      async 'agent.send'(params, caller) {
        const menu = await sender.send(params, caller);
        const info = tmux.observed(params.session) ? undefined : await sessions.resolve(params.session);
        return { menu, ...(info?.returned?.[0] && { hasReturned: true as const }) };
      },
      'agent.takeReturned': async ({ session }) => (await agentOf(session)).takeReturned(),
      async 'agent.answer'({ session, dialog, answer }) {
        await (await agentOf(session)).answer(dialog, answer);
      },
      async 'agent.explore'({ session, dialog }) {
        await (await agentOf(session)).explore(dialog);
      },
      async 'agent.interrupt'({ session }) {
        await (await agentOf(session)).interrupt();
      },
    },
    async close() {},
  };
}
