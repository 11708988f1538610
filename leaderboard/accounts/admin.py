from importlib import import_module
from typing import Any, cast

from allauth.account.decorators import secure_admin_login
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.generic import RedirectView

from evaluation.datasets import DATASETS
from leaderboard.accounts import bans, deletion, invitations, teams
from leaderboard.accounts.licence_admin import LicenceConfirmationInline, LicenceFilter, build_licence_actions
from leaderboard.accounts.models import LicencePolicy, Membership, Team, User
from leaderboard.accounts.views.base import get_site_url
from leaderboard.audit import log
from leaderboard.audit.admin import AuditedAdmin

# The admin's built-in forms would bypass allauth's rate limits and email verification.
admin.site.login = secure_admin_login(RedirectView.as_view(pattern_name="admin:index"))  # type: ignore[method-assign]
admin.site.password_change = RedirectView.as_view(pattern_name="account_change_password")  # type: ignore[method-assign, assignment]
# Edits to these models would bypass the audit log. Their apps load later, so import their admins first.
for app_name in ("django.contrib.auth", "allauth.account", "allauth.socialaccount"):
    import_module(f"{app_name}.admin")
admin.site.unregister([Group, EmailAddress, SocialAccount, SocialApp, SocialToken])


class NoAddDeleteAdmin(AuditedAdmin):
    """Base for models that only services create, and that quotas and submissions depend on."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class MembershipInline(admin.TabularInline):  # type: ignore[type-arg]
    model = Membership
    fields = ["user", "team", "is_owner", "joined_at", "left_at", "is_exempt_from_ban"]
    readonly_fields = ["user", "team", "is_owner", "joined_at", "left_at"]
    ordering = ["-joined_at"]
    max_num = 0
    can_delete = False


class UserForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        labels = {"is_staff": "Organiser"}
        help_texts = {
            "is_staff": "Can do everything in this admin, and sees every private entry.",
            "is_active": "Without this, the person cannot sign in and their tokens stop working.",
        }


@admin.register(User)
class UserAdmin(NoAddDeleteAdmin):
    form = UserForm
    list_display = ["email", "get_team_name", "format_licences", "is_organiser", "is_active"]
    list_filter = [LicenceFilter, "is_staff", "is_active"]
    search_fields = ["email", "licence_confirmations__holder", "memberships__team__name"]
    ordering = ["email"]
    fields = [
        "email",
        "is_staff",
        "is_active",
        "time_zone",
        "date_joined",
        "last_login",
    ]
    inlines = [LicenceConfirmationInline, MembershipInline]

    @property
    def actions(self) -> list[Any]:  # type: ignore[override]
        licence_actions = [action for spec in DATASETS.values() for action in build_licence_actions(spec)]
        return [*licence_actions, "revoke_tokens", "make_owner", "remove_from_team", "delete_accounts"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        team_names = Membership.objects.filter(user=OuterRef("pk"), left_at=None).values("team__name")
        return (
            User.objects.filter(deleted_at=None)
            .annotate(team_name=Subquery(team_names))
            .prefetch_related("licence_confirmations")
            .order_by("email")
        )

    @admin.display(description="team", ordering="team_name")
    def get_team_name(self, user: Any) -> str | None:
        return cast(str | None, user.team_name)

    @admin.display(description="licences")
    def format_licences(self, user: User) -> str:
        return "; ".join(
            f"{confirmation.dataset_name} ({'approved' if confirmation.approved_at else 'confirmed'})"
            + (f": {confirmation.holder}" if confirmation.holder else "")
            for confirmation in user.licence_confirmations.all()
        )

    @admin.display(description="organiser", boolean=True, ordering="is_staff")
    def is_organiser(self, user: User) -> bool:
        return user.is_staff

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        # An organiser cannot demote or deactivate their own account, so at least one always remains.
        editable_fields = () if obj == request.user else ("is_staff", "is_active")
        return [str(name) for name in self.fields if name not in editable_fields]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data)

    @admin.action(description="Revoke all API tokens")
    def revoke_tokens(self, request: HttpRequest, users: QuerySet[User]) -> None:
        def revoke_user_tokens(actor: User, user: User) -> None:
            if user.tokens.all().delete()[0]:
                log.record_event(actor, "revoked all tokens", user)

        self.apply_service(request, users, revoke_user_tokens)

    @admin.action(description="Make owner of their team")
    def make_owner(self, request: HttpRequest, users: QuerySet[User]) -> None:
        def promote_to_owner(actor: User, user: User) -> None:
            with teams.lock_membership(user) as membership:
                teams.set_owner(membership)
                if not membership.is_owner:
                    log.record_event(actor, "made a team's owner", membership)

        self.apply_service(request, users, promote_to_owner)

    @admin.action(description="Remove from their team")
    def remove_from_team(self, request: HttpRequest, users: QuerySet[User]) -> None:
        def remove_member(actor: User, user: User) -> None:
            with teams.lock_membership(user) as membership:
                log.record_event(actor, "removed a member", membership)
                teams.end_membership(membership)

        self.apply_service(request, users, remove_member)

    @admin.action(description="Delete the account")
    def delete_accounts(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        def delete_account(actor: User, user: User, reason: str) -> None:
            deletion.delete_account(user)
            log.record_event(actor, "deleted an account", f"user {user.pk}", reason)

        return self.apply_service_with_reason(
            request, users, delete_account, "Delete these accounts for good"
        )


class TeamForm(forms.ModelForm):  # type: ignore[type-arg]
    new_name = forms.CharField(label="Rename to", required=False)
    invite = forms.EmailField(required=False, help_text="An address. Whoever joins an empty team owns it.")


@admin.register(Team)
class TeamAdmin(NoAddDeleteAdmin):
    form = TeamForm
    list_display = ["name", "get_member_count", "created_at", "banned_at"]
    list_filter = [("banned_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "memberships__user__email"]
    ordering = ["name"]
    readonly_fields = ["name", "is_reference", "created_at", "banned_at", "ban_reason"]
    fields = [*readonly_fields, "new_name", "invite"]
    inlines = [MembershipInline]
    actions = ["ban_teams", "unban_teams"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Team]:
        member_count = Count("memberships", filter=Q(memberships__left_at=None), distinct=True)
        return Team.objects.annotate(member_count=member_count).order_by("name")

    @admin.display(description="members", ordering="member_count")
    def get_member_count(self, team: Any) -> int:
        return cast(int, team.member_count)

    def get_form_state(self, request: HttpRequest, obj: Team) -> dict[str, object]:
        return super().get_form_state(request, obj) | {"Name": obj.name}

    def save_model(self, request: HttpRequest, obj: Team, form: Any, change: bool) -> None:
        if name := form.cleaned_data["new_name"]:
            self.apply_service(request, [obj], lambda actor, team: teams.set_team_name(actor, team, name))
        if email := form.cleaned_data["invite"]:
            self.apply_service(
                request,
                [obj],
                lambda actor, team: invitations.invite_member_as_organiser(
                    actor, team, email, get_site_url(request)
                ),
            )

    @admin.action(description="Ban")
    def ban_teams(self, request: HttpRequest, selected_teams: QuerySet[Team]) -> HttpResponse | None:
        return self.apply_service_with_reason(request, selected_teams, bans.ban_team, "Ban these teams")

    @admin.action(description="Lift the ban")
    def unban_teams(self, request: HttpRequest, selected_teams: QuerySet[Team]) -> None:
        self.apply_service(request, selected_teams, bans.unban_team)


@admin.register(LicencePolicy)
class LicencePolicyAdmin(NoAddDeleteAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect(
            "admin:accounts_licencepolicy_change", LicencePolicy.objects.get_or_create(pk=1)[0].pk
        )
