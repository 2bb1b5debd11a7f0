import { readFileSync } from 'node:fs'

export interface Memory {
  buffer: ArrayBuffer
  grow(pages: number): number
}

// Node's types leave WebAssembly to the DOM's.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object
  Instance: new (module: object) => { exports: unknown }
}

const compiled = new Map<string, object>()

/** A new instance of a module that imports nothing: its memory and its functions. */
export function instantiate<Name extends string>(
  file: URL,
): Record<Name, (...numbers: number[]) => number> & { memory: Memory } {
  if (!compiled.has(file.href)) compiled.set(file.href, new WebAssembly.Module(readFileSync(file)))
  return new WebAssembly.Instance(compiled.get(file.href)!).exports as ReturnType<typeof instantiate<Name>>
}
