// The program that runs in a model's own process. Nothing else loads ONNX Runtime.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { Answer, Calls, GraphInput, Request } from './protocol.js'
import { valuesOf } from './values.js'

interface Session {
  inputMetadata?: (Pick<GraphInput, 'name'> & Partial<GraphInput>)[]
  run(feeds: object): Promise<Record<string, { data: ArrayLike<number | bigint> }>>
  endProfiling(): void
}

/** The little that is used of onnxruntime-node, whose own types are absent where it is not installed. */
interface Runtime {
  env: { logLevel: string; versions: { node: string } }
  Tensor: new (type: string, data: unknown, dims: number[]) => object
  InferenceSession: { create(file: string, options: object): Promise<Session> }
}

// Where Node has this class, onnxruntime-node turns 16-bit floats into one, whose length its own binding takes for 0.
Reflect.deleteProperty(globalThis, 'Float16Array')

const scratch = process.argv[2]!
let runtime: Runtime
let session: Session
let feeds: object

/** The project's own copy comes first: a linked or strictly installed package cannot see it from its own place. */
function findRuntime(): Runtime | undefined {
  for (const from of [join(process.cwd(), 'package.json'), import.meta.url]) {
    const require = createRequire(from)
    try {
      require.resolve('onnxruntime-node')
    } catch {
      continue
    }
    return require('onnxruntime-node') as Runtime
  }
  return undefined
}

const calls: { [K in keyof Calls]: (request: Request<K>) => Answer<K> | Promise<Answer<K>> } = {
  async load({ file, device, profile: profiled }) {
    const found = findRuntime()
    if (!found) return undefined
    runtime = found
    runtime.env.logLevel = 'error'
    session = await runtime.InferenceSession.create(file, {
      executionProviders: [device],
      ...(profiled && { enableProfiling: true, profileFilePrefix: join(scratch, 'profile') }),
    })
    const inputs = session.inputMetadata?.map(({ name, type = 'not a tensor', shape = [] }) => ({ name, type, shape }))
    return { version: runtime.env.versions.node, inputs }
  },

  prepare(inputs) {
    feeds = Object.fromEntries(
      inputs.map((input) => [input.name, new runtime.Tensor(input.type, valuesOf(input), input.dims)]),
    )
  },

  // `run` returns once the outputs are in main memory, so a device has finished by then.
  async pass() {
    const start = performance.now()
    await session.run(feeds)
    return performance.now() - start
  },

  async outputs() {
    return Object.fromEntries(Object.entries(await session.run(feeds)).map(([name, { data }]) => [name, data]))
  },

  profile() {
    session.endProfiling()
    const file = readdirSync(scratch).find((name) => name.startsWith('profile'))
    if (!file) throw new Error('ONNX Runtime wrote no profile, so the device that ran is not known.')
    const events = JSON.parse(readFileSync(join(scratch, file), 'utf8')) as {
      cat: string
      args?: { provider?: string; op_name: string }
    }[]
    const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] }
    return {
      nodes: events.flatMap(({ cat, args }) =>
        cat === 'Node' && args?.provider ? [{ provider: args.provider, operator: args.op_name }] : [],
      ),
      emulated: sharedObjects.some((library) => /swiftshader/i.test(library)),
    }
  },
}

export const { load, prepare, pass, outputs, profile } = calls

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
