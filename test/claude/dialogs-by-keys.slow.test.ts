import { dialogSuite } from './dialog-suite.ts';

await dialogSuite({ disableAllHooks: true });
