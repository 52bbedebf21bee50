import type { MovePlan, MoveProgress } from './api/moves.ts';
import { fullName } from './decisions.ts';

// The command line and the attached client ask and report in the same words.

export function moveQuestion({ session }: MovePlan, host: string): string {
  return `Move ${fullName(session)} to ${host}?`;
}

export function folderQuestion({ session, landing }: MovePlan, host: string): string {
  return `${session.repository?.name ?? 'Its repository'} was not found on ${host}. Give its folder there, or keep ${landing?.folder} to carry its history there.`;
}

export function progressOf(progress: MoveProgress, name: string, host: string): string {
  if (progress.step === 'done') {
    const { session, problem } = progress;
    return `${session.name} is on ${host}, in ${session.cwd}${problem === null ? '' : `, and has not started: ${problem}`}`;
  }
  if (progress.step !== 'sending')
    return progress.step === 'waiting' ? `Waiting for ${name} to finish its turn` : `Starting ${name} on ${host}`;
  const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);
  return `Sending ${name} to ${host}: ${megabytes(Math.min(progress.sent, progress.bytes))} of ${megabytes(progress.bytes)} MB`;
}
