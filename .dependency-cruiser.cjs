const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

module.exports = {
  forbidden: [
    forbid('transcript-stands-alone', '^src/transcript/', { path: '^(bin|src/(?!transcript/))' }),
    forbid('intent-stands-alone', '^src/intent/', { path: '^(bin|src/(?!intent/))' }),
    forbid('replay-needs-only-transcript', '^src/replay/', { path: '^(bin|src/(mux|intent)/)' }),
    forbid('source-ignores-the-command-line', '^src/', { path: '^bin/' }),
    forbid('only-the-keeper-holds-terminals', '^(bin|src/(?!mux/keeper/))', { path: 'node_modules/node-pty/' }),
    forbid('keeper-knows-no-transcript-or-intent', '^src/mux/keeper/', {
      path: '^src/(intent/|replay/|transcript/(?!text/)|mux/(server|client|claude)/)',
    }),
    forbid('client-reaches-others-by-protocol', '^src/mux/client/', { path: '^src/mux/(server|keeper)/' }),
    forbid('server-reaches-others-by-protocol', '^src/mux/server/', { path: '^src/mux/(client|keeper)/' }),
    forbid('no-cycles', '', { circular: true, viaOnly: { dependencyTypesNot: ['type-only', 'dynamic-import'] } }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
