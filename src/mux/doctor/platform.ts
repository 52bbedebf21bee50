import { findDaemon } from '../base/daemon-process.ts';
import type { Paths } from '../base/paths.ts';
import { environmentOf } from '../base/process-table.ts';
import type { Finding } from './finding.ts';
import { warning } from './finding.ts';

export interface Platform {
  readonly name: NodeJS.Platform;
  /** Undefined under musl, and off Linux. */
  readonly glibc: string | undefined;
  /** The keeper's, if it is running. */
  readonly keeperEnv: Readonly<Record<string, string>> | undefined;
}

export function thisPlatform(paths: Paths): Platform {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  const keeper = findDaemon(paths, 'keeper');
  return { name: process.platform, glibc: header.glibcVersionRuntime, keeperEnv: keeper && environmentOf(keeper.pid) };
}

/** Nothing, unless there is something to say. */
export function checkPlatform({ name, glibc, keeperEnv }: Platform): Finding[] {
  if (name === 'linux' && glibc === undefined) {
    const remedy =
      'Install a compiler and python3, and run "npm_config_build_from_source=true npm rebuild node-pty" in its folder.';
    return [
      warning(
        'C library',
        'this is musl, as on Alpine, where the terminal library that comes with cockpit crashes',
        remedy,
      ),
    ];
  }
  if (name !== 'darwin' || !keeperEnv?.SSH_CONNECTION) return [];
  const remedy =
    'Run "security unlock-keychain" in a pane; or "cockpit server stop", and start cockpit at the Mac itself.';
  return [
    warning(
      'Keychain',
      "the keeper was started over SSH, so its panes find the keychain, with Claude Code's login, locked",
      remedy,
    ),
  ];
}
