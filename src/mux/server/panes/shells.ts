import { randomUUID } from 'node:crypto';
import { usageError } from '../../base/errors.ts';
import type { Log } from '../../base/log.ts';
import { paneEnvironment } from '../../claude/launch/environment.ts';
import type { PanesApi } from '../../protocol/api/panes.ts';
import { aborted, type Handlers } from '../../protocol/method.ts';
import type { Caller, Panes } from '../../protocol/service.ts';
import { isShell, newShellId } from '../../protocol/shell-id.ts';

type ShellsApi = Pick<PanesApi, 'shells.open' | 'shells.close' | 'shells.watch'>;

/** A shell in a split is no session: nothing records it, and it goes when it exits. */
export function serveShells(panes: Panes, log: Log): Handlers<ShellsApi, Caller> {
  const running = (): string[] => [...panes.states.keys()].filter(isShell);
  const removeIfExited = (pane: string): void => {
    if (isShell(pane) && panes.states.get(pane)?.exit)
      panes.remove(pane).catch((error) => log('a shell stayed', error));
  };
  panes.onChange(removeIfExited);
  running().forEach(removeIfExited);

  return {
    async 'shells.open'({ cwd, size }, { hello }) {
      const env = paneEnvironment(hello.env ?? (process.env as Record<string, string>));
      const pane = newShellId(randomUUID());
      await panes.spawn({
        pane,
        command: [env.SHELL || '/bin/sh'],
        cwd: cwd.replace(/^~(?=\/|$)/, () => env.HOME ?? '/'),
        env,
        size,
      });
      return pane;
    },
    async 'shells.close'({ pane }) {
      if (!isShell(pane)) throw usageError('not-a-shell', 'only a person can close a session');
      await panes.remove(pane);
      return null;
    },
    async 'shells.watch'(_, __, outlet) {
      outlet.emit(running());
      const stop = panes.onChange((pane) => isShell(pane) && outlet.emit(running()));
      await aborted(outlet.signal);
      stop();
    },
  };
}
