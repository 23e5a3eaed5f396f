version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    # A tier imports only itself and lower ones; see docs/architecture.md. A new folder is in no
    # tier, so only the top one may import it.
    depguard:
      rules:
        tier-0:
          list-mode: lax
          files: ["${base-path}/policy/**", "${base-path}/internal/text/**", "!$test"]
          deny: &higher
            - {pkg: github.com/standpat/standpat/, desc: it is in a higher tier}
          allow: [
            &policy github.com/standpat/standpat/policy,
            &text github.com/standpat/standpat/internal/text,
          ]
        tier-1:
          list-mode: lax
          files: ["${base-path}/internal/tf/**", "${base-path}/internal/model/**", "${base-path}/internal/node/**", "!$test"]
          deny: *higher
          allow: [
            *policy, *text,
            &tf github.com/standpat/standpat/internal/tf,
            &model github.com/standpat/standpat/internal/model,
            &node github.com/standpat/standpat/internal/node,
          ]
        tier-2:
          list-mode: lax
          files: ["${base-path}/config/**", "${base-path}/stacks/**", "${base-path}/constructs/**", "!$test"]
          deny: *higher
          allow: [
            *policy, *text, *tf, *model, *node,
            &config github.com/standpat/standpat/config,
            &stacks github.com/standpat/standpat/stacks,
            &constructs github.com/standpat/standpat/constructs,
          ]
        tier-3:
          list-mode: lax
          files: ["${base-path}/internal/guard/**", "${base-path}/internal/rollout/**", "${base-path}/internal/adopt/**", "${base-path}/internal/report/**", "!$test"]
          deny: *higher
          allow: [
            *policy, *text, *tf, *model, *node, *config, *stacks, *constructs,
            &guard github.com/standpat/standpat/internal/guard,
            &rollout github.com/standpat/standpat/internal/rollout,
            &adopt github.com/standpat/standpat/internal/adopt,
            &report github.com/standpat/standpat/internal/report,
          ]
        tier-4:
          list-mode: lax
          files: ["${base-path}/internal/platform/**", "!$test"]
          deny: *higher
          allow: [
            *policy, *text, *tf, *model, *node, *config, *stacks, *constructs, *guard, *rollout, *adopt, *report,
            &platform github.com/standpat/standpat/internal/platform,
          ]
        tier-5:
          list-mode: lax
          files: ["${base-path}/internal/deploy/**", "!$test"]
          deny: *higher
          allow: [
            *policy, *text, *tf, *model, *node, *config, *stacks, *constructs, *guard, *rollout, *adopt, *report, *platform,
            &deploy github.com/standpat/standpat/internal/deploy,
          ]
        policy:
          list-mode: strict
          files: ["${base-path}/policy/**", "!$test"]
          allow: [$gostd]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling # unchecked Close, Remove and printing

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
