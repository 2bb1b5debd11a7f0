import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { inject } from 'vitest'
import { PYTHON, SAMPLE, SHARED } from './paths.ts'

export * from './paths.ts'

export const has = (inject('has' as never) ?? {}) as Record<
  | 'shared'
  | 'slow'
  | 'python'
  | 'transformersJs'
  | 'onnx'
  | 'webgpu'
  | 'browser'
  | 'hub'
  | 'ray'
  | 'install'
  | 'serving',
  boolean
>

/** Writes files into a new folder inside the project, from where the package can be imported by its name. */
export function folderWith(files = {}) {
  mkdirSync('.tmp', { recursive: true })
  const folder = mkdtempSync('.tmp/t').replaceAll('\\', '/')
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true })
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content)
    writeFileSync(`${folder}/${name}`, isRaw ? content : JSON.stringify(content))
  }
  return folder
}

export function fileWith(name, content) {
  return `${folderWith({ [name]: content })}/${name}`
}

/** Writes a file anew. Writing over the old one would make ext4 flush it, which takes many times as long. */
export function replaceFile(path, content) {
  rmSync(path, { force: true })
  writeFileSync(path, content)
}

/** A message without the random name of its folder. */
export function tidy(text) {
  return text.replaceAll(/\.tmp\/t\w{6}/g, '<tmp>')
}

/** The message with which a promise is rejected, or a function throws. */
export async function failure(attempt) {
  try {
    await (typeof attempt === 'function' ? attempt() : attempt)
  } catch (error) {
    return tidy((error as Error).message)
  }
  throw new Error('It did not fail.')
}

export async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = []
  for await (const item of items) all.push(item)
  return all
}

export function jsonLines(rows) {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('')
}

export function readJson(path) {
  return JSON.parse(readFileSync(path, 'utf8'))
}

/** The cases of a reference vector file, or none where there is no shared folder. */
export function vectors(name) {
  const path = `${SHARED}/vectors/${name}.jsonl`
  return existsSync(path)
    ? readFileSync(path, 'utf8')
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line))
    : []
}

/** A model folder with a changed copy of a tokenizer. */
export function editedTokenizer(edit, from = `${SAMPLE}/tokenizer`) {
  const definition = readJson(`${from}/tokenizer.json`)
  const config = existsSync(`${from}/tokenizer_config.json`) ? readJson(`${from}/tokenizer_config.json`) : {}
  edit(definition, config)
  return `${folderWith({ 'edited/tokenizer.json': definition, 'edited/tokenizer_config.json': config })}/edited`
}

/** The environment of a command as a user would start it, outside Vitest and npm. */
export function childEnv(env) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(VITEST|GITHUB_|npm_|FORCE_COLOR)/.test(name))
  return { ...Object.fromEntries(inherited), NO_COLOR: '1', ...env }
}

export function run(command, args, { env = {}, cwd = '.', input = '' } = {}) {
  const options = { cwd, maxBuffer: 2 ** 30, env: childEnv(env) }
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((done) => {
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      done({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    )
    child.stdin!.on('error', () => {}).end(input)
  })
}

/** Runs Python code that reads `data` and sets `result`, and returns the result. */
export async function python(code, data: unknown = null, env = {}, interpreter = PYTHON) {
  // Where transformers finds torch it imports it, which takes twice as long as all the rest.
  const hideTorch = /transformers/.test(code) && !/torch|datasets/.test(code) ? "sys.modules['torch'] = None\n" : ''
  const program = `import json, sys\n${hideTorch}data = json.loads(sys.stdin.buffer.read())\n${code}\nprint("\\n" + json.dumps(result))`
  const { status, stdout, stderr } = await run(resolve(interpreter), ['-c', program], {
    input: JSON.stringify(data),
    env,
  })
  if (status !== 0) throw new Error(stderr)
  return JSON.parse(stdout.trimEnd().split('\n').at(-1)!)
}

/** The findings of the last check in a test, as `code: count`. */
export function codesOf(task) {
  return Object.fromEntries(lastReport(task).findings.map(({ code, count }) => [code, count]))
}

/** The codes that made the last check in a test fail, in the order of the alphabet. */
export function errorCodesOf(task) {
  const errors = lastReport(task).findings.filter(({ severity }) => severity === 'error')
  return [...new Set<string>(errors.map(({ code }) => code))].sort()
}

export function lastReport(task) {
  return task.meta.llmData.at(-1)
}

export function shuffled(items, seed) {
  let state = 12_345 + 7919 * seed
  const keyed = items.map((item) => [(state = (state * 48_271) % 2_147_483_647), item])
  return keyed.sort(([a], [b]) => a - b).map(([, item]) => item)
}
