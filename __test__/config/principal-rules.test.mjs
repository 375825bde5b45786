import test from 'ava'

import { principalRules } from '#dist/config/principal-rules.js'

test('rules that are broken, or that Java would read otherwise, are refused', (t) => {
  for (const text of [
    'default',
    'DEFAULT/L',
    'RULE:^CN=(.*)$/$1',
    'RULE:(/$1/',
    'RULE:a/b/,nonsense',
    String.raw`RULE:CN=(\p{Alpha}+)/$1/`,
    String.raw`RULE:\QCN=\E(.*)/$1/`,
    'RULE:CN=([a-z&&[^b]]+)/$1/',
    'RULE:CN=(.*+)/$1/',
    'RULE:(?s)CN=(.*)/$1/',
  ]) {
    t.is(principalRules.parse(text), undefined, text)
  }
  t.is(principalRules.parse(String.raw`RULE:a\\p,b\[/c/L , DEFAULT,`).length, 2)
})
