"""A bank account."""


class Account:
    """Money that can be paid in and taken out.

    >>> account = Account(10)
    >>> account.deposit(5)
    >>> account.balance()
    15
    """

    def __init__(self, opening: int) -> None:
        assert opening >= 0
        self._balance = opening

    def deposit(self, amount: int) -> None:
        """Pay the amount in."""
        assert amount > 0
        self._balance += amount

    def withdraw(self, amount: int) -> None:
        """Take the amount out. If there is too little, raise ValueError and change nothing."""
        assert amount > 0
        if amount > self._balance:
            raise ValueError("too little money")
        self._balance -= amount

    def balance(self) -> int:
        """Return the money in the account."""
        return self._balance

    def __str__(self) -> str:
        """Return a text like "Balance: 15"."""
        return f"Balance: {self._balance}"
