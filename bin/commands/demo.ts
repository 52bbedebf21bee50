import { SUGGESTION, startDemo } from '../../src/mux/demo/demo.ts';
import { attach } from '../attach.ts';
import { print } from '../output.ts';

export async function run(): Promise<void> {
  const demo = await startDemo(process.env);
  const { paths, env, project } = demo;
  try {
    await attach({ paths, env, cwd: project, notice: SUGGESTION });
  } finally {
    await demo.close();
  }
  print('The demo has ended, and its files are gone.');
}
