// What the programs that run in a model's own process have in common.
import { rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { Answer, Request } from '../../core/calls.js'

/** What such a program exports. */
export type Answers<Calls> = {
  [K in keyof Calls]: (request: Request<K, Calls>) => Answer<K, Calls> | Promise<Answer<K, Calls>>
}

export const scratch = process.argv[2]!

/** An optional peer. The project's own copy comes first: a linked or strictly installed package cannot see it from its own place. */
export function findPeer(name: string): unknown {
  for (const from of [join(process.cwd(), 'package.json'), import.meta.url]) {
    const require = createRequire(from)
    try {
      require.resolve(name)
    } catch {
      continue
    }
    return require(name)
  }
  return undefined
}

// Where Node has this class, onnxruntime-node turns 16-bit floats into one, whose length its own binding takes for 0.
Reflect.deleteProperty(globalThis, 'Float16Array')

try {
  // When memory runs out, Linux is to end this process and not the tests.
  if (process.platform === 'linux') writeFileSync('/proc/self/oom_score_adj', '1000')
} catch {
  // It is then still the likeliest choice, as the largest.
}

function end(): void {
  rmSync(scratch, { recursive: true, force: true })
  process.kill(process.pid, 'SIGKILL')
}
// An answer to a parent that has died is an error.
process.on('disconnect', end).on('error', end)
