import { existsSync, lstatSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { codeOf, InputError, messageOf } from '../core/errors.js'
import { literal } from './code.js'
import { ownManifest, packOwnPackage } from './own-package.js'

const CONFIGS = ['vitest', 'vite'].flatMap((tool) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((ending) => `${tool}.config.${ending}`),
)
const REPORT = 'llm-data-report'

export interface Project {
  files: Map<string, string | Buffer>
  advice: string[]
  command: string
}

/** Also true of a link to nothing. */
export function isTaken(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined
}

export function existingConfig(): string | undefined {
  return CONFIGS.find(isTaken)
}

/** What the working directory lacks to run a test, and the command that then runs it. `testFile` needs no quoting. */
export function planProject(testFile: string, source: string, redact: boolean): Project {
  const files: Project['files'] = new Map([[testFile, source]])
  const advice: string[] = []
  const isNew = !isTaken('package.json')
  const plugin = `llmData(${literal({ report: REPORT, redact: redact || undefined })})`
  const config = existingConfig()
  if (config) advice.push(...adviceOn(config, plugin, testFile, redact))
  else {
    const lines = [
      "import { llmData } from 'vitest-llm-data/plugin'",
      '',
      'export default {',
      `  plugins: [${plugin}],`,
    ]
    if (isNew) {
      lines.push('  // Only this folder, so that Vitest searches neither your data nor a virtual environment.')
      lines.push("  test: { include: ['*.test.ts'] },")
    }
    files.set('vitest.config.mts', `${lines.join('\n')}\n}\n`)
    advice.push(`A run writes its report to ${REPORT}/index.html. Keep that folder and node_modules out of git.`)
  }

  const { name, peerDependencies } = ownManifest()
  const tarball = (): string => {
    const packed = packOwnPackage()
    if (!isTaken(packed.name)) files.set(packed.name, packed.bytes)
    advice.push(`${packed.name} is this copy of the package, which is not on the npm registry. Commit it.`)
    return packed.name
  }
  if (isNew) {
    const devDependencies = { vitest: peerDependencies.vitest, [name]: `file:${tarball()}` }
    const manifest = { private: true, type: 'module', scripts: { test: 'vitest run' }, devDependencies }
    files.set('package.json', `${JSON.stringify(manifest, null, 2)}\n`)
    return { files, advice, command: 'npm install && npm test' }
  }
  const vitest = installed('vitest')
  if (vitest && /"version":\s*"([0-3]\.|4\.0\.|4\.1\.[0-3]\D)/.test(readFileSync(vitest, 'utf8')))
    advice.push(`The Vitest that is installed here is too old for the test, which needs ${peerDependencies.vitest}.`)
  const lacking = [...(vitest ? [] : ['vitest']), ...(installed(name) ? [] : [`./${tarball()}`])]
  const install = lacking.length > 0 ? `npm install --save-dev ${lacking.join(' ')} && ` : ''
  return { files, advice, command: `${install}npx vitest run ${testFile}` }
}

function adviceOn(config: string, plugin: string, testFile: string, redact: boolean): string[] {
  const text = existsSync(config) ? readFileSync(config, 'utf8') : ''
  const kept = `${config} is left as it is. If it limits which files are tests, it must include ${testFile}.`
  if (text.includes('llmData(')) {
    const lacksRedact = redact && !/redact:\s*true/.test(text)
    return [kept, ...(lacksRedact ? ['The new test redacts. For all tests to, give llmData() redact: true.'] : [])]
  }
  return [
    kept,
    'For progress and the report, add to it:',
    "  import { llmData } from 'vitest-llm-data/plugin'",
    `  plugins: [${plugin}],`,
  ]
}

/** The path of a package's manifest, where Node would find it. */
function installed(name: string, folder = process.cwd()): string | undefined {
  const manifest = join(folder, 'node_modules', name, 'package.json')
  if (existsSync(manifest)) return manifest
  return dirname(folder) === folder ? undefined : installed(name, dirname(folder))
}

/** All or none, and never over a file that exists. */
export function writeProject({ files }: Project): void {
  const written: string[] = []
  for (const [file, content] of files) {
    try {
      writeFileSync(file, content, { flag: 'wx' })
      written.push(file)
    } catch (error) {
      for (const each of written) rmSync(each)
      throw new InputError(`It cannot be written (${codeOf(error) ?? messageOf(error)}).`, {
        location: { file },
        fix: 'Run init in a folder that you can write to. The data may lie anywhere.',
      })
    }
  }
}
