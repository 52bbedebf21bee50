import { pathsFor } from '../../src/mux/base/paths.ts';
import { serveSearches } from '../../src/mux/search/search-process.ts';

serveSearches(pathsFor());
