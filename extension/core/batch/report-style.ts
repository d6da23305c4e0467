export const REPORT_STYLE = `
:root { color-scheme: light dark; --text: #1f2328; --faint: #59636e; --page: #fff; --panel: #f6f8fa;
  --line: #d1d9e0; --bar: #0969da; --good: #1a7f37; --warn: #9a6700; --bad: #cf222e; }
@media (prefers-color-scheme: dark) { :root { --text: #e6edf3; --faint: #9198a1; --page: #0d1117;
  --panel: #151b23; --line: #3d444d; --bar: #4493f8; --good: #3fb950; --warn: #d29922; --bad: #f85149; } }
body { max-width: 62rem; margin: 0 auto; padding: 1.5rem; font: 15px/1.5 system-ui, sans-serif;
  color: var(--text); background: var(--page); overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.6rem; }
h2 { margin: 2.2rem 0 .6rem; padding-bottom: .2rem; border-bottom: 1px solid var(--line); font-size: 1.15rem; }
p { margin: .4rem 0; }
a { color: var(--bar); text-decoration: none; }
a:hover { text-decoration: underline; }
code, pre { font: .85rem/1.4 ui-monospace, monospace; }
pre { max-height: 16rem; overflow: auto; margin: .4rem 0; padding: .5rem .7rem; border-radius: 4px; background: var(--panel); white-space: pre-wrap; }
blockquote { margin: .4rem 0; padding-left: .7rem; border-left: 3px solid var(--line); white-space: pre-wrap; }
small, .faint { color: var(--faint); }
.bar { display: grid; grid-template-columns: minmax(0, 3fr) 3.5rem 2fr; gap: .7rem; align-items: center; padding: .25rem 0; }
.bar small { display: block; }
summary.bar > :first-child { color: var(--bar); }
summary.bar:hover { background: var(--panel); }
.count { text-align: right; font-variant-numeric: tabular-nums; }
.track { display: block; position: relative; height: .6rem; border-radius: 2px; background: var(--panel); }
.track i { position: absolute; inset-block: 0; min-width: 2px; border-radius: 2px; background: var(--tone, var(--bar)); }
.track .range { opacity: .25; }
.track .point { inset-block: -.15rem; width: 4px; margin-left: -2px; }
.track i, .track { print-color-adjust: exact; }
.shares { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .7rem; margin: .8rem 0; }
.shares > div { padding: .6rem .8rem .8rem; border: 1px solid var(--line); border-radius: 6px; }
.shares b { display: block; font-size: 1.7rem; line-height: 1.2; }
.shares .track { margin-top: .4rem; }
.gold, .approved, .fixed { --tone: var(--good); }
.weak, .unfair, .flaky, .flagged, .warn, .needs-fix, .still-wrong { --tone: var(--warn); }
.broken, .failed, .fail, .rejected, .newly-wrong, .rejected-before { --tone: var(--bad); }
.exposed, .partial, .no-fault, .unconfirmed { --tone: var(--faint); }
.mark { padding: 0 .45rem; border: 1px solid; border-radius: 1rem; color: var(--tone, var(--faint));
  font-size: .8rem; white-space: nowrap; }
details { padding: .15rem 0; border-bottom: 1px solid var(--line); }
summary { cursor: pointer; }
details > div { margin: .4rem 0 .6rem 1.1rem; }
.finding { margin: .7rem 0; }
.names { columns: 18rem; margin: .4rem 0; padding: 0; list-style: none; }
:target { scroll-margin-top: 3rem; }
`;
