import { join } from 'node:path';
import { type Agent, ATTACHMENTS, agentFolder } from '../../claude/agent.ts';
import type { AgentState, AgentsApi } from '../../protocol/api/agents.ts';
import type { Status } from '../../protocol/api/sessions.ts';
import { streamState } from '../../protocol/keep-sending.ts';
import type { ServerContext, Service } from '../../protocol/service.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import { AnswerAnnotator } from '../consent/answers.ts';
import type { Consent } from '../consent/consent.ts';
import type { TmuxService } from '../tmux-service.ts';
import { writeAttachment } from './attachments.ts';
import { fitToFrame } from './batches.ts';
import { Completer } from './completer.ts';
import { ReadMarks } from './read-marks.ts';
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

  const completer = new Completer(context.log);
  const readMarks = new ReadMarks(context.paths);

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
      'agent.cycleMode': async ({ session }) => (await agentOf(session)).cycleMode(),
      'agent.takeBack': async ({ session }) => (await agentOf(session)).takeBack(),
      async 'agent.complete'({ session, word }) {
        const observed = tmux.observed(session)?.conversation;
        if (observed) return completer.complete({ id: session, cwd: observed.cwd, askForCatalogue: null }, word);
        const { id, cwd, status } = await sessions.resolve(session);
        const isTrusted = status === 'idle' || status === 'working';
        return completer.complete(
          { id, cwd, askForCatalogue: isTrusted ? () => sessions.catalogueOf(id) : null },
          word,
        );
      },
      async 'agent.upload'(params) {
        const id = tmux.observed(params.session) ? 'tmux' : (await sessions.resolve(params.session)).id;
        return writeAttachment(join(agentFolder(context.paths, id), ATTACHMENTS), params);
      },
      async 'agent.readUpTo'({ session }, _caller, writer) {
        const id = tmux.observed(session) ? undefined : (await sessions.resolve(session)).id;
        await streamState(() => (id === undefined ? null : readMarks.get(id)), [readMarks.changes.add], writer);
      },
      async 'agent.markRead'({ session, item }) {
        if (!tmux.observed(session)) readMarks.set((await sessions.resolve(session)).id, item);
      },
      async 'agent.interrupt'({ session }) {
        await (await agentOf(session)).interrupt();
      },
    },
    async close() {},
  };
}
