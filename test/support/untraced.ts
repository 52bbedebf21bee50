// tap puts its tracer into every process that a test spawns, whatever environment the test gives. There it slows each
// start and takes over signals, so the program under test is not the one that people run. No setting turns it off.
const spawnHooks = Reflect.get(globalThis, Symbol.for('process-on-spawn@*:singletonId'));
spawnHooks?.listeners.splice(0);
