import { readdirSync, readFileSync } from 'node:fs';

export interface Usage {
  readonly megabytes: number;
  readonly peakMegabytes: number;
  readonly files: number;
  readonly cpuMs: number;
}

/** What these processes hold and have spent between them, from Linux's own accounts. Memory is the resident size. */
export function usageOf(...pids: number[]): Usage {
  const sum = (measure: (folder: string) => number): number =>
    pids.reduce((all, pid) => all + measure(`/proc/${pid}`), 0);
  const cpuOf = (thread: string): number => Number(readFileSync(`${thread}/schedstat`, 'utf8').split(' ')[0]) / 1e6;
  const megabytes = (field: RegExp): number =>
    sum((folder) => Number(field.exec(readFileSync(`${folder}/status`, 'utf8'))?.[1]) / 1024);
  return {
    megabytes: megabytes(/VmRSS:\s*(\d+)/),
    peakMegabytes: megabytes(/VmHWM:\s*(\d+)/),
    files: sum((folder) => readdirSync(`${folder}/fd`).length),
    cpuMs: sum((folder) => readdirSync(`${folder}/task`).reduce((all, id) => all + cpuOf(`${folder}/task/${id}`), 0)),
  };
}
