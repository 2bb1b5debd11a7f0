/** Rows that would act, were they ever read as anything but text. */
export const AWKWARD = [
  '</script><script>alert(1)</script><!-- <script>',
  '<img src="missing.png" onerror="alert(2)"><b>bold</b> &amp;',
  '# Title **strong** [link](missing.html) `code`',
  '\u001b[31mred\u001b[0m \u202egnp.exe zero\u200bwidth',
  '::error file=a.js::boom $& $1',
]

/** The same, as the page should show them. */
export const SHOWN = AWKWARD.with(3, String.raw`\u001b[31mred\u001b[0m \u202egnp.exe zero\u200bwidth`)
