// Code that reads a file says so here. Only watch mode listens, so elsewhere these calls do nothing.

/** The files that a search of a folder found. */
export interface Listing {
  /** Absolute. */
  folder: string
  /** Without one, every file below the folder that is not hidden. */
  glob?: string
  /** From the folder, with forward slashes. */
  names: string[]
}

export interface FileListener {
  read(path: string): void
  listed(listing: Listing): void
  wrote(path: string): void
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const LISTENER = Symbol.for('vitest-llm-data.file-listener')
const shared = globalThis as { [LISTENER]?: FileListener }

export function listenToFiles(listener: FileListener): void {
  shared[LISTENER] = listener
}

/** The running test file depends on this path, which need not exist. Call it before the path is read. */
export function dependOn(path: string): void {
  shared[LISTENER]?.read(path)
}

/** The running test file depends on which files this search finds, and not yet on what they hold. */
export function dependOnListing(listing: Listing): void {
  shared[LISTENER]?.listed(listing)
}

/** This run writes the path, which is then no reason for another run. */
export function declareOutput(path: string): void {
  shared[LISTENER]?.wrote(path)
}
