import { existsSync } from 'node:fs'
import { CHROMIUM, PYTHON, SERVING_PYTHON, SHARED, SWIFTSHADER } from './paths.ts'

async function reachable(url) {
  if (process.env.HF_HUB_OFFLINE) return false
  const response = await fetch(url, { method: 'HEAD', signal: AbortSignal.timeout(20_000) }).catch(() => undefined)
  return response?.ok === true
}

const ALL = Boolean(process.env.REQUIRE_ALL)

/** What a group is, why it cannot run, and whether it can. */
const GROUPS: Record<string, [what: string, why: string, present: () => unknown]> = {
  shared: ['real data and reference vectors', `${SHARED} is missing`, () => existsSync(`${SHARED}/vectors`)],
  python: ['comparisons with Python', 'there is no .venv (see docs/development.md)', () => existsSync(PYTHON)],
  transformersJs: [
    'transformers.js',
    'run npm ci in test/peers',
    () => existsSync('test/peers/node_modules/@huggingface/transformers'),
  ],
  onnx: ['ONNX models', 'run npm ci in test/peers', () => existsSync('test/peers/node_modules/onnxruntime-node')],
}

/** These take minutes together, so they run only with REQUIRE_ALL. */
const SLOW_GROUPS: typeof GROUPS = {
  slow: ['long runs, and all that imports torch or transformers', `${SHARED} is missing`, () => existsSync(SHARED)],
  webgpu: ['WebGPU in software', "install Debian's libvulkan1 and chromium", () => existsSync(SWIFTSHADER)],
  serving: [
    'llama.cpp and mistral-common',
    'there is no .llama (see docs/development.md)',
    () => existsSync(SERVING_PYTHON),
  ],
  browser: [
    'the report in a browser',
    'install chromium, and run npm ci in test/peers',
    () => CHROMIUM !== undefined && existsSync('test/peers/node_modules/playwright-core'),
  ],
  hub: [
    'the real Hub',
    'it cannot be reached',
    () => reachable('https://huggingface.co/openai-community/gpt2/resolve/main/config.json'),
  ],
  ray: ['a Ray cluster', 'there is no .venv (see docs/development.md)', () => existsSync(PYTHON)],
  install: ['installing the packed package', 'this is no git checkout', () => existsSync('.git')],
}

/** Finds out which groups of tests can run here. With REQUIRE_ALL, as in CI, a missing prerequisite fails the run. */
export default async function setup(project) {
  const has = {}
  const skipped: string[] = []
  for (const [name, [what, why, present]] of Object.entries({ ...GROUPS, ...SLOW_GROUPS })) {
    const isWanted = ALL || name in GROUPS
    has[name] = isWanted && (await present())
    if (!has[name]) skipped.push(`  ${what}: ${isWanted ? why : 'slow; REQUIRE_ALL=1 runs it'}`)
  }
  if (skipped.length > 0 && ALL) throw new Error(`Prerequisites are missing:\n${skipped.join('\n')}`)
  project.provide('has', has)
  return () => {
    if (skipped.length > 0) console.log(`Skipped groups:\n${skipped.join('\n')}`)
  }
}
