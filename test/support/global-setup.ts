import { existsSync, rmSync } from 'node:fs'
import { CHROMIUM, PYTHON, SHARED, SWIFTSHADER } from './paths.ts'

async function reachable(url) {
  if (process.env.HF_HUB_OFFLINE) return false
  const response = await fetch(url, { method: 'HEAD', signal: AbortSignal.timeout(20_000) }).catch(() => undefined)
  return response?.ok === true
}

const PREREQUISITES = {
  shared: ['real data and reference vectors', `${SHARED} is missing`, () => existsSync(`${SHARED}/vectors`)],
  python: ['comparisons with Python', 'there is no .venv (see docs/development.md)', () => existsSync(PYTHON)],
  transformersJs: [
    'transformers.js',
    'run npm ci in test/peers',
    () => existsSync('test/peers/node_modules/@huggingface/transformers'),
  ],
  onnx: ['ONNX models', 'run npm ci in test/peers', () => existsSync('test/peers/node_modules/onnxruntime-node')],
  webgpu: ['WebGPU in software', "install Debian's libvulkan1 and chromium", () => existsSync(SWIFTSHADER)],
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
  ray: ['a Ray cluster', 'set REQUIRE_ALL=1 to run it', () => Boolean(process.env.REQUIRE_ALL)],
  // An install takes minutes on a slow line, so it is asked for.
  install: ['installing the packed package', 'set REQUIRE_ALL=1 to run it', () => Boolean(process.env.REQUIRE_ALL)],
} as const

/** Finds out which groups of tests can run here. With REQUIRE_ALL, as in CI, a missing prerequisite fails the run. */
export default async function setup(project) {
  const has = {}
  const skipped: string[] = []
  for (const [name, [what, why, present]] of Object.entries(PREREQUISITES)) {
    has[name] = await present()
    if (!has[name]) skipped.push(`  ${what}: ${why}`)
  }
  if (skipped.length > 0 && process.env.REQUIRE_ALL)
    throw new Error(`Prerequisites are missing:\n${skipped.join('\n')}`)
  project.provide('has', has)
  return () => {
    rmSync('.tmp', { recursive: true, force: true })
    if (skipped.length > 0) console.log(`Skipped groups:\n${skipped.join('\n')}`)
  }
}
