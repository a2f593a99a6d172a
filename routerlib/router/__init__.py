"""The router: a model and a thinking level for one prompt, or for one sub-agent.

It calls no model and no network, and the same inputs always give the same answer. Only `settings.load_settings` and
`repository.inspect` look at the user's machine, and a decision calls neither. Read it in this order.

What a decision is given:

    models.py       Pi's models: their levels, prices and limits, and finding one by name
    settings.py     the thresholds, the hysteresis and a model for each profile, read in layers
    facts.py        the prompt, and what is known of its conversation

One prompt to one route. `turn.route` takes these steps, and is the place to start:

    1. Score it.    rules.py finds the keywords of rules.json in what the person says (text.py, grammar.py).
                    signals.py adds points for the repository, which repository.py counts.
    2. Propose.     reading.py cuts the score at two thresholds, into fast, balanced or advanced.
    3. Select.      selection.py finds an available model for that profile, or obeys an override.
    4. Hold.        stability.py asks whether to keep the route in force, and policies.py answers.

>>> from routerlib.router.turn import route
>>> first = route("Find the deadlock in the connection pool")
>>> first.score, first.profile, first.thinking
(82, 'advanced', 'high')
>>> route("Fix the typo", state=first.state).reason
'bugfix, score 35, proposes balanced; retained advanced: the task goes on'

Two steps run only if the settings ask: trial.py keeps some fast turns on the balanced model for comparison, and
escalation.py moves a stuck turn up.

A parent and a role to a child. `delegation.child.delegate` takes these steps:

    1. Place.       families.py reads the parent's family, version and tier from its id.
    2. Aim.         delegation/targets.py says which rung the role asks for.
    3. Walk.        delegation/walk.py goes down the ladder of profiles.json to an available model.
    4. Think less.  delegation/effort.py takes one level off the parent's.

>>> from routerlib.router.delegation.child import delegate
>>> child = delegate("openai-codex/gpt-5.6-sol", "worker", parent_effort="high")
>>> child.model, child.effort
('openai-codex/gpt-5.6-terra', 'medium')
"""
