import { UsageError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'

export interface HubAddress {
  type: 'models' | 'datasets' | 'spaces'
  /** `owner/name` */
  repo: string
  revision: string
  /** Inside the repository; empty for its root. */
  path: string
}

const ADDRESS =
  /^hf:\/\/(?:(models|datasets|spaces)\/)?(\w[\w.-]*\/\w[\w.-]*)(?:@(refs\/(?:pr|convert)\/[^/]+|[^/]+))?(?:\/(.*))?$/

export function isHubAddress(source: string): boolean {
  return source.startsWith('hf://')
}

export function isCommit(revision: string): boolean {
  return /^[\da-f]{40}$/.test(revision)
}

/** Whether a path stays inside the folder that it is joined to. Revisions and file names become paths in the cache. */
export function staysInside(path: string): boolean {
  return !/[\\\0]/.test(path) && path.split('/').every((part) => part !== '' && part !== '.' && part !== '..')
}

export function parseHubAddress(source: string): HubAddress {
  const [, type = 'models', repo, encoded = 'main', rest = ''] = ADDRESS.exec(source) ?? []
  const revision = encoded.replace(/(%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString())
  const path = rest.replace(/\/+$/, '')
  if (
    !repo ||
    /^(datasets|spaces|buckets|kernels)\//.test(repo) ||
    !staysInside(revision) ||
    (path !== '' && !staysInside(path))
  ) {
    throw new UsageError(
      `${quote(source)} is not a Hub address. Write hf://owner/name, with @revision and /path if needed. The owner is required: hf://openai-community/gpt2.`,
    )
  }
  return { type: type as HubAddress['type'], repo, revision, path }
}

export function formatHubAddress({ type, repo, revision, path }: HubAddress): string {
  return `hf://${type === 'models' ? '' : `${type}/`}${repo}${revision === 'main' ? '' : `@${revision}`}${path && `/${path}`}`
}
