"""Worlds: what there is to talk about, and what counts as success."""

BUILT_IN = {
    "reference": "reference:Reference",
    "leaky": "leaky:Leaky",
    "spatial": "spatial:Spatial",
    "roles": "roles:Roles",
    "reconstruction": "reconstruction:Reconstruction",
    "place": "actions:Place",
    "sequence": "actions:Sequence",
    "unlock": "unlock:Unlock",
    "repair": "repair:Repair",
    "first_contact": "first_contact:FirstContact",
    "shared_world": "shared.world:SharedWorld",
    "shifting": "shifting:Shifting",
    "affect": "affect.world:Affect",
    "negotiation": "negotiation.world:Negotiation",
    "cipher": "cipher.world:Cipher",
    "curriculum": "curriculum:Curriculum",
}
