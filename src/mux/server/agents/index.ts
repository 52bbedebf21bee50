import type { Agent } from '../../claude/agent.ts';
import { messageFrom } from '../../claude/send/message.ts';
import type { AgentState, agentsApi } from '../../protocol/api/agents.ts';
import type { Status } from '../../protocol/api/sessions.ts';
import type { Params } from '../../protocol/method.ts';
import type { Area, Caller, Services } from '../area.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { TmuxArea } from '../tmux/index.ts';
import { fitted } from './batches.ts';
import { Ledger } from './ledger.ts';
import { streamChat, streamRaw, streamState } from './streams.ts';

type AgentsApi = typeof agentsApi;

function stateOf(agent: Agent | undefined, status: Status): AgentState {
  return {
    status,
    background: agent?.activity?.background ?? 0,
    dialog: fitted(agent?.dialog ?? null),
    outbox: agent?.outbox ?? [],
  };
}

export async function startAgents(
  { paths, log }: Services,
  sessions: Sessions,
  tmux: TmuxArea,
): Promise<Area<AgentsApi>> {
  const ledger = new Ledger(paths);
  const sending = new Map<string, Promise<boolean>>();

  async function agentOf(ref: string): Promise<Agent> {
    return tmux.observed(ref) ?? sessions.agentOf((await sessions.resolve(ref)).id);
  }

  /** `key` names the message among those of every session. */
  async function send(key: string, params: Params<AgentsApi['agent.send']>, caller: Caller): Promise<boolean> {
    const earlier = ledger.get(key);
    if (earlier?.step === 'done') return earlier.menu;
    const { session, id, seen } = params;
    const text = messageFrom(params.text);
    const agent = await agentOf(session);
    // The reaper spares an agent that is watched.
    const stopWatching = agent.watch();
    try {
      if (!tmux.observed(session)) await sessions.wakeForText(session, caller, seen);
      const menu = await agent.submit({ id, text, earlier, record: (progress) => ledger.set(key, progress) });
      try {
        ledger.set(key, { step: 'done', menu });
      } catch (error) {
        log('cannot record a message as sent', error);
      }
      return menu;
    } finally {
      stopWatching();
    }
  }

  return {
    handlers: {
      'agent.chat': async ({ session, after, follow }, _caller, outlet) =>
        streamChat(await agentOf(session), after, follow, outlet),
      'agent.raw': async ({ session, follow }, _caller, outlet) => streamRaw(await agentOf(session), follow, outlet),

      async 'agent.state'({ session }, _caller, outlet) {
        const observed = tmux.observed(session);
        const info = observed ? undefined : await sessions.resolve(session);
        const agent = info?.kind === 'claude' ? sessions.agentOf(info.id) : observed;
        const status = (): Status =>
          agent?.activity?.status ?? (info ? (sessions.get(info.id) ?? info).status : 'exited');
        const onSession = (listener: () => void): (() => void) =>
          sessions.onChange(({ id }) => id === info?.id && listener());
        const stopWatching = agent?.watch();
        await agent?.refresh();
        const sources = agent ? [onSession, agent.onChange] : [onSession];
        await streamState(() => stateOf(agent, status()), sources, outlet).finally(stopWatching);
      },

      async 'agent.send'(params, caller) {
        const session = tmux.observed(params.session) ? params.session : (await sessions.resolve(params.session)).id;
        const key = `${session}/${params.id}`;
        const sent = sending.get(key) ?? send(key, { ...params, session }, caller).finally(() => sending.delete(key));
        sending.set(key, sent);
        return { menu: await sent };
      },
      async 'agent.answer'({ session, dialog, answer }) {
        await (await agentOf(session)).answer(dialog, answer);
        return null;
      },
      async 'agent.explore'({ session, dialog }) {
        await (await agentOf(session)).explore(dialog);
        return null;
      },
      async 'agent.interrupt'({ session }) {
        await (await agentOf(session)).interrupt();
        return null;
      },
    },
    async close() {},
  };
}
