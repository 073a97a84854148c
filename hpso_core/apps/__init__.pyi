from .controls import choice as choice
from .controls import slider as slider
from .controls import switch as switch
from .exercises import check as check
from .player import Player as Player
