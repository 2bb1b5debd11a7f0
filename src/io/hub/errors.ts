import { InputError } from '../../core/errors.js'
import { formatHubAddress, type HubAddress } from './address.js'
import type { HubSettings } from './settings.js'

export function hubError(address: HubAddress, problem: string, fix: string): InputError {
  return new InputError(problem, { location: { file: formatHubAddress(address) }, fix })
}

/** Why the Hub said no, and what to do. The Hub's own message is left out, because it could repeat the token. */
export function refusal(
  address: HubAddress,
  { status, headers }: Response,
  { token, endpoint }: HubSettings,
): InputError {
  const code = headers.get('x-error-code')
  const page = `${endpoint}/${address.type === 'models' ? '' : `${address.type}/`}${address.repo}`
  const useToken = token
    ? 'check that HF_TOKEN belongs to an account with access'
    : `set HF_TOKEN${process.env.HF_HUB_DISABLE_IMPLICIT_TOKEN ? ' without HF_HUB_DISABLE_IMPLICIT_TOKEN' : ''}`
  if (code === 'GatedRepo')
    return hubError(address, 'This repository is gated.', `Accept its terms at ${page}, and ${useToken}.`)
  if (code === 'RevisionNotFound') {
    return hubError(
      address,
      `The repository has no revision ${address.revision}.`,
      `Take a branch, tag or commit from ${page}.`,
    )
  }
  if (code === 'EntryNotFound')
    return hubError(address, 'The repository has no such file or folder.', `Check the path at ${page}.`)
  if (code === 'RepoNotFound' || status === 401 || status === 404) {
    const problem = `The Hub has no such repository${code ? '' : ' or revision'}, or it is private (HTTP ${status}).`
    return hubError(address, problem, `Check the name. For a private one, ${useToken}.`)
  }
  if (status === 403) return hubError(address, 'The Hub refused access (HTTP 403).', `Check the name, and ${useToken}.`)
  return hubError(address, `The Hub answered with HTTP ${status}.`, 'Check the address and HF_ENDPOINT.')
}
