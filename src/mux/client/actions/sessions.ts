import type { Client } from '../client.ts';
import {
  type Action,
  type ActionGroup,
  currentSession,
  currentWindow,
  refusal,
  sessionNamed,
  stepped,
} from './action.ts';
import { removeView } from './splits.ts';

function step(name: string, key: string, by: number): Action {
  return {
    name,
    describe: `Go to the ${name} session`,
    keys: { [key]: '' },
    run(client) {
      const { windows } = client;
      const window = stepped(windows.list, windows.list.indexOf(currentWindow(client)), by);
      if (window) windows.select(window);
    },
  };
}

function decision(name: 'close' | 'done' | 'park' | 'reopen', key: string, describe: string): Action {
  return {
    name,
    describe,
    keys: { [key]: '' },
    writes: true,
    async run(client) {
      const window = currentWindow(client);
      if (name === 'close' && (window.focus.kind === 'shell' || window.focus.kind === 'run')) {
        return removeView(client, window.focus);
      }
      const { id } = currentSession(client);
      const isMade = await (await import('../decisions.ts')).decide(client, name, [id]);
      const { list } = client.windows;
      const next = stepped(list, list.indexOf(window), 1);
      const isOver = isMade && (name === 'close' || name === 'done') && window.id === id;
      if (isOver && client.windows.current === window && next) client.windows.select(client.windows.previous ?? next);
    },
  };
}

async function rename(client: Client, id: string, name: string): Promise<void> {
  await client.link.call('sessions.rename', { session: id, name });
}

export const sessionActions: ActionGroup = {
  title: 'Sessions',
  actions: [
    {
      name: 'new',
      usage: '[NAME]',
      describe: "Start Claude Code in this session's folder",
      keys: { c: '' },
      writes: true,
      run: (client, [name]) => client.startSession(name),
    },
    step('next', 'n', 1),
    step('previous', 'p', -1),
    {
      name: 'last',
      describe: 'Go back to the last session',
      keys: { l: '' },
      run({ windows }) {
        if (!windows.previous) throw refusal('There is no last session');
        windows.select(windows.previous);
      },
    },
    {
      name: 'select',
      usage: 'NUMBER|NAME',
      describe: 'Go to a session by its number',
      keys: Object.fromEntries([...'0123456789'].map((digit) => [digit, digit])),
      async run(client, [word = '']) {
        if (!word) throw refusal('Give a number or a name');
        if (!/^\d+$/.test(word)) return client.showSession((await sessionNamed(client, word)).id);
        const window = client.windows.list[Number(word)];
        if (!window) throw refusal(`There is no session ${word}`);
        client.windows.select(window);
      },
    },
    {
      name: 'dashboard',
      describe: 'Open the dashboard',
      keys: { s: '', w: '' },
      async run(client) {
        const { openDashboard } = await client.holdingInput(import('../dashboard/dashboard.ts'));
        openDashboard(client, client.notifications);
      },
    },
    {
      name: 'next-waiting',
      describe: 'Go to the next session that needs you',
      keys: { a: '' },
      run(client) {
        const id = client.notifications.nextNeedingPerson();
        if (!id) throw refusal('No session needs you');
        client.showSession(id);
      },
    },
    {
      name: 'rename',
      usage: '[NAME]',
      describe: 'Rename the session',
      keys: { ',': '' },
      writes: true,
      async run(client, words) {
        const { id, name } = currentSession(client);
        if (words.length > 0) return rename(client, id, words.join(' '));
        client.statusBar.ask({ label: 'Rename to: ', initial: name }, (text) =>
          client.attempt(() => rename(client, id, text)),
        );
      },
    },
    decision('close', 'x', 'Close the session, or end a shell'),
    decision('done', 'D', 'Close the session as done'),
    decision('park', 'P', 'Park the session: end its process, keep it'),
    decision('reopen', 'R', 'Reopen a parked or closed session'),
  ],
};
